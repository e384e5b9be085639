import { Flex } from "antd";
import { mapValues } from "es-toolkit";
import { Link } from "react-router";

import type { Attention, Run, SavedJob } from "@/api/schema";
import { concerns } from "@/overview/concerns";
import { Pill } from "@/parts/Pill";
import { paths } from "@/paths";
import { RunDate } from "@/runs/RunDate";
import { RunStatePill } from "@/runs/RunStatePill";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { inZoneOf } from "./dates";
import { hasPathsByTime } from "./job";

export interface JobRow extends SavedJob {
  attention?: Attention;
}

/** Worst first. */
export const jobStateNames = {
  overdue: words.overdue,
  ...mapValues(concerns, ({ name }) => name),
  paused: t("Paused", "已暂停"),
  neverRun: t("Never run", "从未运行"),
  well: t("Needs no attention", "无需关注"),
};

export function stateOf({ overdue, attention, paused, lastRun }: JobRow): keyof typeof jobStateNames {
  if (overdue) {
    return "overdue";
  }
  return attention?.concern ?? (paused ? "paused" : lastRun ? "well" : "neverRun");
}

/** With its hour, which the daemon adds only to runs that are listed as such. */
function lastRunOf(job: SavedJob): Run | undefined {
  const { lastRun, schedule } = job;
  const hasHour = schedule?.type === "hourly" || schedule?.type === "minutely" || hasPathsByTime(job);
  return lastRun ? { ...lastRun, localTime: hasHour ? inZoneOf(job, lastRun.scheduledAt).format() : null } : undefined;
}

export function JobState({ job }: { job: JobRow }) {
  return (
    <Flex vertical align="flex-start" gap={2}>
      {job.overdue && <Pill tone="bad">{words.overdue}</Pill>}
      <RunOfNote job={job} />
    </Flex>
  );
}

/** What needs attention, if anything does, and otherwise the last run. */
function RunOfNote({ job }: { job: JobRow }) {
  const { attention } = job;
  const run = attention?.run ?? lastRunOf(job);
  if (!run) {
    return <span className="muted">{jobStateNames.neverRun}</span>;
  }
  const concern = attention && concerns[attention.concern];
  const closed = run.state === "failed" && <Pill tone="plain">{t("Failure closed", "失败已处理")}</Pill>;
  return (
    <Link to={paths.run(run.id)}>
      <Flex vertical align="flex-start">
        {concern ? <Pill tone={concern.tone}>{concern.name}</Pill> : closed || <RunStatePill run={run} />}
        <span className="muted small">
          <RunDate run={run} />
        </span>
      </Flex>
    </Link>
  );
}
