import { CloseOutlined, PlusOutlined } from "@ant-design/icons";
import { useQuery } from "@tanstack/react-query";
import { Button } from "antd";

import { alertOptions } from "@/api/queries";
import type { AlertRule } from "@/api/schema";
import { Loaded } from "@/parts/Loaded";
import { useUser } from "@/session/user";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { useWizard } from "../context";
import { AlertRuleFields } from "./AlertRuleFields";

export function newAlertRule(recipient: string): AlertRule {
  return { on: ["finalFailure"], recipients: [recipient], channels: ["inApp"] };
}

export function AlertRules() {
  const { job, set } = useWizard();
  const user = useUser();
  const rules = job.alerts ?? [];
  return (
    <Loaded query={useQuery(alertOptions)}>
      {(options) => (
        <div>
          {rules.length === 0 && (
            <p className="muted" style={{ marginTop: 0 }}>
              {t("Nobody is told if this job fails.", "任务失败时不会通知任何人。")}
            </p>
          )}
          {rules.map((rule, index) => (
            <div key={index} className="list-item">
              <AlertRuleFields at={`/alerts/${index}`} rule={rule} options={options} />
              <Button
                type="text"
                icon={<CloseOutlined />}
                aria-label={words.remove}
                onClick={() => set("/alerts", rules.toSpliced(index, 1))}
              />
            </div>
          ))}
          <Button
            icon={<PlusOutlined aria-hidden />}
            onClick={() => set("/alerts", [...rules, newAlertRule(user.name)])}
          >
            {t("Add a rule", "添加规则")}
          </Button>
        </div>
      )}
    </Loaded>
  );
}
