import { CheckCircleFilled } from "@ant-design/icons";
import { useInfiniteQuery } from "@tanstack/react-query";
import { Card, Flex, type TableColumnsType } from "antd";
import { Link } from "react-router";

import type { Attention, Concern } from "@/api/schema";
import { DataTable } from "@/parts/DataTable";
import { LinkButton } from "@/parts/LinkButton";
import { Moment } from "@/parts/Moment";
import { Paged } from "@/parts/Paged";
import { Pill } from "@/parts/Pill";
import { paths } from "@/paths";
import { RunDate } from "@/runs/RunDate";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { AttentionNote } from "./AttentionNote";
import { concerns } from "./concerns";
import { DismissButton } from "./DismissButton";
import { attention } from "./queries";

const columns: TableColumnsType<Attention> = [
  {
    title: words.state,
    render: ({ concern }: Attention) => <Pill tone={concerns[concern].tone}>{concerns[concern].name}</Pill>,
  },
  { title: words.job, width: "15%", render: ({ job }: Attention) => <Link to={paths.job(job)}>{job}</Link> },
  { title: words.dataDate, render: ({ run }: Attention) => <RunDate run={run} /> },
  { title: t("What is going on", "情况"), width: "35%", render: (item: Attention) => <AttentionNote item={item} /> },
  { title: t("Since", "时间"), render: ({ firstAt }: Attention) => <Moment at={firstAt} relative /> },
  {
    align: "right",
    render: (item: Attention) => (
      <Flex gap={8} justify="flex-end" wrap>
        <DismissButton item={item} />
        <LinkButton size="small" to={paths.run(item.run.id)}>
          {t("Open", "查看")}
        </LinkButton>
      </Flex>
    ),
  },
];

/** One row for each job. */
export function AttentionCard({ only, hasOverdue }: { only?: Concern; hasOverdue: boolean }) {
  const query = useInfiniteQuery(attention(only));
  const emptyText = only
    ? t("No job is in this state.", "没有处于此状态的任务。")
    : hasOverdue
      ? t("No run has failed, is late or is waiting.", "没有失败、延迟或等待中的运行。")
      : t("All is well: nothing has failed, is late or is waiting.", "一切正常：没有失败、延迟或等待中的运行。");
  return (
    <Card
      title={only ? concerns[only].name : t("Jobs that need attention", "需要关注的任务")}
      extra={<Link to={paths.runs}>{t("All runs", "全部运行记录")}</Link>}
    >
      {query.data?.length === 0 && !query.error ? (
        <Flex gap={10} align="center">
          <CheckCircleFilled aria-hidden style={{ color: "var(--ant-color-success)", fontSize: 20 }} />
          {emptyText}
        </Flex>
      ) : (
        <Paged query={query} emptyText={emptyText}>
          {(items) => <DataTable rows={items} rowKey="job" columns={columns} />}
        </Paged>
      )}
    </Card>
  );
}
