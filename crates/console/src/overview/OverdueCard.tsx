import { useQuery } from "@tanstack/react-query";
import { Card, type TableColumnsType } from "antd";
import { Link } from "react-router";

import { overdueJobs } from "@/api/queries";
import type { SavedJob } from "@/api/schema";
import { describeExpectation } from "@/jobs/job";
import { DataTable } from "@/parts/DataTable";
import { Loaded } from "@/parts/Loaded";
import { Moment } from "@/parts/Moment";
import { Pill } from "@/parts/Pill";
import { paths } from "@/paths";
import { t } from "@/text/language";
import { words } from "@/text/names";

const columns: TableColumnsType<SavedJob> = [
  { title: words.state, render: () => <Pill tone="bad">{words.overdue}</Pill> },
  { title: words.job, render: ({ name }: SavedJob) => <Link to={paths.job(name)}>{name}</Link> },
  { title: t("Expected", "送达要求"), render: ({ expect }: SavedJob) => describeExpectation(expect) },
  { title: t("Was due", "应送达时间"), render: (job: SavedJob) => <Moment at={job.overdueSince} relative /> },
  { title: words.lastDelivery, render: (job: SavedJob) => <Moment at={job.lastDeliveryAt} relative /> },
];

export function OverdueCard() {
  return (
    <Card title={t("Deliveries that have not come", "未送达的文件")}>
      <Loaded query={useQuery(overdueJobs)}>
        {(rows) => <DataTable rows={rows} rowKey="name" columns={columns} pageSize={10} />}
      </Loaded>
    </Card>
  );
}
