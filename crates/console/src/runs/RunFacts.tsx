import { Descriptions, Divider } from "antd";
import { Link } from "react-router";

import type { Run } from "@/api/schema";
import { Moment } from "@/parts/Moment";
import { paths } from "@/paths";
import { t } from "@/text/language";
import { triggerNames } from "@/text/names";

export function RunFacts({ run }: { run: Run }) {
  const items = [
    { label: t("Scheduled", "调度时间"), children: <Moment at={run.scheduledAt} /> },
    { label: t("Started", "开始时间"), children: <Moment at={run.startedAt} /> },
    { label: t("Ended", "结束时间"), children: <Moment at={run.finishedAt} /> },
    { label: t("Trigger", "触发方式"), children: triggerNames[run.trigger] },
    ...(run.replayOf
      ? [
          {
            label: t("Replays", "重放来源"),
            children: <Link to={paths.run(run.replayOf)}>{t("The first run", "原运行")}</Link>,
          },
        ]
      : []),
    { label: t("Attempt", "尝试次数"), children: run.attempt },
    { label: "ID", children: <span className="verbatim">{run.id}</span> },
  ];
  return (
    <>
      <Divider style={{ margin: 0 }} />
      <Descriptions size="small" column={{ xs: 1, sm: 1, md: 2, lg: 2, xl: 3, xxl: 3 }} items={items} />
    </>
  );
}
