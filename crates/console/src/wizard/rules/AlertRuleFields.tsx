import { Alert } from "antd";

import type { AlertOptions, AlertRule } from "@/api/schema";
import { optionsOf } from "@/forms/ChoiceField";
import { switchVariant } from "@/forms/draft";
import { ListField } from "@/forms/ListField";
import { TextField } from "@/forms/TextField";
import { formatList } from "@/text/format";
import { t } from "@/text/language";
import { alertEventNames } from "@/text/names";

import { useWizard } from "../context";

const channelNames: Partial<Record<string, string>> = { inApp: t("Inbox", "站内信"), email: t("Email", "邮件") };

const events = optionsOf(alertEventNames).filter(({ value }) => value !== "calendarEnding" && value !== "mailRefused");

/** Whether repeated failures are folded into reminders. */
const reminds = (on: string[]) => on.includes("finalFailure") && !on.includes("everyFailure");

const deadlines = [
  { event: "lateStart", key: "startBy" },
  { event: "lateFinish", key: "finishBy" },
] as const;

const deadlineHint = t("Such as 06:00, or 2h after it is due.", "如 06:00，或 2h（调度后两小时）。");

const unscheduledText = t(
  "This job has no schedule, so no run is ever due, and a delivery that doesn't come raises no late alert. Choose when it runs.",
  "此任务没有调度，不存在应运行的时间，文件未送达时也不会触发超时告警。请先设置调度周期。",
);

export function AlertRuleFields({ at, rule, options }: { at: string; rule: AlertRule; options: AlertOptions }) {
  const { draft, job } = useWizard();
  const isUnscheduled = (job.schedule?.type ?? "manual") === "manual";
  const byMail = rule.channels.includes("email");
  const lacksServer = byMail && options.channels.some(({ name, configured }) => name === "email" && !configured);
  const unreachable = formatList(
    options.recipients.filter((user) => !user.hasEmail && rule.recipients?.includes(user.name)).map(({ name }) => name),
  );

  // A deadline without its moment would be refused.
  function switchDeadlines(chosen: unknown) {
    const on = chosen as string[];
    switchVariant(draft, `${at}/repeatAfter`, { from: String(reminds(rule.on)), to: String(reminds(on)) }, undefined);
    for (const { event, key } of deadlines) {
      const change = { from: String(rule.on.includes(event)), to: String(on.includes(event)) };
      switchVariant(draft, `${at}/${key}`, change, undefined);
    }
  }
  return (
    <div className="fields three">
      <ListField at={`${at}/on`} options={events} onEdit={switchDeadlines} required />
      <ListField
        at={`${at}/recipients`}
        options={options.recipients.map(({ name }) => ({ value: name, label: name }))}
        hint={byMail && unreachable && t(`No email address yet: ${unreachable}`, `尚未设置邮箱：${unreachable}`)}
      />
      <ListField
        at={`${at}/channels`}
        options={options.channels.map(({ name }) => ({ value: name, label: channelNames[name] ?? name }))}
        hint={lacksServer && t("Mail waits until a mail server is configured.", "尚未配置邮件服务器，邮件将暂存待发。")}
        required
      />
      {deadlines
        .filter(({ event }) => rule.on.includes(event))
        .map(({ key }) => (
          <TextField key={key} at={`${at}/${key}`} hint={deadlineHint} />
        ))}
      {reminds(rule.on) && <TextField at={`${at}/repeatAfter`} placeholder="1h" />}
      {isUnscheduled && deadlines.some(({ event }) => rule.on.includes(event)) && (
        <Alert className="wide" style={{ marginBottom: 12 }} type="warning" showIcon title={unscheduledText} />
      )}
    </div>
  );
}
