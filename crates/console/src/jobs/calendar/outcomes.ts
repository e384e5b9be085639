import { groupBy, mapValues, minBy, sortBy } from "es-toolkit";

import type { Job, Run } from "@/api/schema";
import type { Tone } from "@/parts/Pill";
import { hasEnded, stateTones, toneOf } from "@/runs/run";
import { NO_FILE } from "@/runs/RunStatePill";
import { t } from "@/text/language";
import { runStateNames } from "@/text/names";

import { hasPathsByTime } from "../job";

/** Worst first. */
export const toneNames: Record<Tone, string> = {
  bad: runStateNames.failed,
  waiting: runStateNames.waiting,
  busy: runStateNames.running,
  flawed: t("Dirty records or warnings", "有脏数据或警告"),
  good: runStateNames.succeeded,
  empty: NO_FILE,
  plain: t("Queued, cancelled or skipped", "排队、取消或跳过"),
};

/**
 * Of the runs that read the same paths. A failure outweighs all else until it is resolved, and a load outweighs a look
 * that found no file. Otherwise the latest has the last word.
 */
function lastWord(runs: Run[]): Tone {
  if (runs.some((run) => run.unresolved && hasEnded(run))) {
    return "bad";
  }
  const inOrder = sortBy(runs, [(run) => (run.finishedAt ? Date.parse(run.finishedAt) : Infinity)]);
  const tones = inOrder.map((run) => (hasEnded(run) ? toneOf(run) : stateTones[run.state]));
  const outcomes = tones.filter((tone) => tone !== "plain");
  return outcomes.findLast((tone) => tone !== "bad" && tone !== "empty") ?? outcomes.at(-1) ?? "plain";
}

/** How each data date stands. Where a day has several deliveries, it stands as its worst does. */
export function tonesByDate(job: Job, runs: Run[]): Partial<Record<string, Tone>> {
  const isByTime = hasPathsByTime(job);
  return mapValues(
    groupBy(runs, (run) => run.dataDate),
    (ofDay) => {
      const deliveries = Object.values(groupBy(ofDay, (run) => (isByTime ? run.scheduledAt : "")));
      return minBy(deliveries.map(lastWord), (tone) => Object.keys(toneNames).indexOf(tone));
    },
  );
}
