import { App } from "antd";

import { api, bodyOf } from "@/api/client";
import type { Backfill } from "@/api/schema";
import { useDraft } from "@/forms/draft";
import { DayField } from "@/forms/DayField";
import { FlagField } from "@/forms/FlagField";
import { FormDialog } from "@/forms/FormDialog";
import { t } from "@/text/language";

import { backfillOutcome } from "./backfillOutcome";

interface Props {
  job: string;
  range: Backfill;
  onStarted: () => void;
  onClose: () => void;
}

export function BackfillDialog({ job, range, onStarted, onClose }: Props) {
  const { message } = App.useApp();
  const draft = useDraft(range);
  async function start(body: Backfill) {
    const started = await bodyOf(api.POST("/api/v1/jobs/{name}/backfills", { params: { path: { name: job } }, body }));
    void message.info(backfillOutcome(started), started.daysNotScheduled > 0 ? 10 : undefined);
    onStarted();
  }
  return (
    <FormDialog
      title={t("Backfill", "补数据")}
      actionName={t("Start", "开始")}
      draft={draft}
      action={start}
      onClose={onClose}
    >
      <div className="fields">
        <DayField at="/from" label={t("First data date", "起始业务日期")} />
        <DayField at="/to" label={t("Last data date", "结束业务日期")} />
      </div>
      <FlagField at="/skipSucceeded" label={t("Leave out what has already loaded", "跳过已成功的日期")} fallback />
    </FormDialog>
  );
}
