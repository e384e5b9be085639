import { Badge, Button, Flex } from "antd";
import { Link } from "react-router";

import { api } from "@/api/client";
import type { AlertEvent, Notification } from "@/api/schema";
import { KeyedText } from "@/parts/KeyedText";
import { Moment } from "@/parts/Moment";
import { Pill, type Tone } from "@/parts/Pill";
import { useAction } from "@/parts/useAction";
import { paths } from "@/paths";
import { t } from "@/text/language";
import { alertEventNames, words } from "@/text/names";

const tones: Record<AlertEvent, Tone> = {
  finalFailure: "bad",
  everyFailure: "bad",
  success: "good",
  lateStart: "flawed",
  lateFinish: "flawed",
  noDelivery: "bad",
  dirty: "flawed",
  warning: "flawed",
  recovered: "good",
  calendarEnding: "flawed",
  mailRefused: "bad",
};

function subjectOf({ job, runId, dataDate, event }: Notification): { to: string; name: string } {
  if (event === "mailRefused") {
    return { to: paths.inbox, name: t("Email", "邮件") };
  }
  if (runId) {
    return { to: paths.run(runId), name: `${job} · ${dataDate ?? ""}` };
  }
  return job ? { to: paths.job(job), name: job } : { to: paths.calendars, name: words.calendars };
}

export function Notice({ notice }: { notice: Notification }) {
  const markRead = useAction(() =>
    api.POST("/api/v1/notifications/{id}/read", { params: { path: { id: notice.id } } }),
  );
  // The first line is a heading and the last a link, and both are shown in other ways.
  const account = notice.message.split("\n").slice(1, -1).join("\n");
  const subject = subjectOf(notice);
  return (
    <li data-unread={!notice.read}>
      <Flex align="center" gap={10} wrap>
        {!notice.read && <Badge status="error" title={t("Unread", "未读")} />}
        <Link to={subject.to} onClick={() => markRead.mutate()}>
          {subject.name}
        </Link>
        <Pill tone={tones[notice.event]}>{alertEventNames[notice.event]}</Pill>
        <span className="muted small" style={{ flex: 1 }}>
          <Moment at={notice.createdAt} relative />
        </span>
        {!notice.read && (
          <Button size="small" onClick={() => markRead.mutate()}>
            {t("Mark as read", "标为已读")}
          </Button>
        )}
      </Flex>
      <div className={notice.read ? "verbatim muted" : "verbatim"}>
        <KeyedText text={account} />
      </div>
    </li>
  );
}
