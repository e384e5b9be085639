import { useInfiniteQuery } from "@tanstack/react-query";
import { Checkbox, type TableColumnsType } from "antd";
import { Link } from "react-router";

import { REFRESH_MS, type RunFilter, runs } from "@/api/queries";
import type { Run } from "@/api/schema";
import { DataTable } from "@/parts/DataTable";
import { Moment } from "@/parts/Moment";
import { Paged } from "@/parts/Paged";
import { useSearchParam } from "@/parts/useSearchParam";
import { paths } from "@/paths";
import { formatCount, formatDuration, NOTHING } from "@/text/format";
import { t } from "@/text/language";
import { triggerNames, words } from "@/text/names";

import { JobLink } from "./JobLink";
import { durationOf, hasEnded } from "./run";
import { RunDate } from "./RunDate";
import { RunNote } from "./RunNote";
import { RunStatePill } from "./RunStatePill";

const jobColumn = {
  title: words.job,
  width: "16%",
  render: (run: Run) => <JobLink run={run} />,
};

const columns: TableColumnsType<Run> = [
  {
    title: words.dataDate,
    className: "nowrap",
    render: (run: Run) => (
      <Link to={paths.run(run.id)}>
        <RunDate run={run} />
      </Link>
    ),
  },
  {
    title: words.state,
    render: (run: Run) => (
      <Link to={paths.run(run.id)}>
        <RunStatePill run={run} />
      </Link>
    ),
  },
  { title: t("Trigger", "触发方式"), className: "nowrap", render: (run: Run) => triggerNames[run.trigger] },
  { title: t("Started", "开始时间"), render: (run: Run) => <Moment at={run.startedAt} /> },
  {
    title: words.duration,
    align: "right",
    className: "nowrap",
    render: (run: Run) => {
      const duration = durationOf(run);
      return duration === undefined ? NOTHING : formatDuration(duration);
    },
  },
  { title: t("Written", "写入"), align: "right", render: (run: Run) => formatCount(run.recordsWritten) },
  { title: t("Dirty", "脏数据"), align: "right", render: (run: Run) => formatCount(run.recordsDirty) },
  { title: t("Note", "说明"), width: "22%", render: (run: Run) => <RunNote run={run} brief /> },
];

export function RunsTable({ filter, emptyText }: { filter: RunFilter; emptyText: string }) {
  const [empty, setEmpty] = useSearchParam("empty");
  const query = useInfiniteQuery({
    ...runs({ ...filter, foldEmpty: !empty }),
    refetchInterval: ({ state }) => (state.data?.pages[0]?.items.every(hasEnded) === false ? 2000 : REFRESH_MS),
  });
  const foldedText = t("Scheduled runs that found nothing are folded away.", "未发现文件的定时运行已折叠。");
  return (
    <div className="stack">
      <Paged query={query} emptyText={empty ? emptyText : `${emptyText} ${foldedText}`}>
        {(rows) => (
          <DataTable
            rows={rows}
            rowKey="id"
            columns={filter.job && !rows[0]?.jobDeleted ? columns : [jobColumn, ...columns]}
          />
        )}
      </Paged>
      <Checkbox checked={Boolean(empty)} onChange={({ target }) => setEmpty(target.checked ? "shown" : undefined)}>
        <span className="muted">{t("Show runs that found nothing", "显示未发现文件的运行")}</span>
      </Checkbox>
    </div>
  );
}
