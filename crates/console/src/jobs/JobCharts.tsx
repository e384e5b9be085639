import { useInfiniteQuery } from "@tanstack/react-query";
import { Card } from "antd";
import { sortBy } from "es-toolkit";

import { runs } from "@/api/queries";
import type { Run } from "@/api/schema";
import { type Bar, BarChart } from "@/parts/BarChart";
import { paths } from "@/paths";
import { describeDate, durationOf, toneOf } from "@/runs/run";
import { describeState } from "@/runs/RunStatePill";
import { formatCompact, formatCount, formatDuration } from "@/text/format";
import { t } from "@/text/language";

function barOf(run: Run, value: number, figure: string): Bar {
  return {
    label: run.localTime?.slice(11, 16) ?? run.dataDate.slice(5),
    value,
    detail: `${describeDate(run)} · ${describeState(run)} · ${figure}`,
    tone: toneOf(run),
    to: paths.run(run.id),
  };
}

/** Of the runs that the table below them lists. */
export function JobCharts({ name }: { name: string }) {
  const listed = useInfiniteQuery(runs({ job: name })).data ?? [];
  const ended = sortBy(
    listed.filter((run) => run.startedAt && run.finishedAt),
    ["scheduledAt"],
  );
  if (ended.length === 0) {
    return null;
  }
  const records = ended.map((run) => barOf(run, run.recordsWritten, formatCount(run.recordsWritten)));
  const durations = ended.map((run) => barOf(run, durationOf(run) ?? 0, formatDuration(durationOf(run) ?? 0)));
  return (
    <div className="side-by-side">
      <Card title={t("Records written per run", "每次写入记录数")}>
        <BarChart bars={records} format={formatCompact} height={120} mostLabels={5} />
      </Card>
      <Card title={t("Duration per run", "每次耗时")}>
        <BarChart bars={durations} format={formatDuration} height={120} mostLabels={5} />
      </Card>
    </div>
  );
}
