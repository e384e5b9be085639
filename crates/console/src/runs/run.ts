import dayjs from "dayjs";

import type { Run, RunState } from "@/api/schema";
import type { Tone } from "@/parts/Pill";
import { formatJobTime } from "@/text/format";

export const stateTones: Record<RunState, Tone> = {
  queued: "plain",
  waiting: "waiting",
  running: "busy",
  succeeded: "good",
  failed: "bad",
  cancelled: "plain",
  skipped: "plain",
};

export function hasEnded(run: Run): boolean {
  return !["queued", "waiting", "running"].includes(run.state);
}

export function isLate(run: Run): boolean {
  return !hasEnded(run) && run.deadline?.missed === true;
}

/** A success that loaded no file, set records aside or has warnings must not look like a clean load. */
export function toneOf(run: Run): Tone {
  if (run.state !== "succeeded") {
    return isLate(run) ? "flawed" : stateTones[run.state];
  }
  if (run.filesRead === 0) {
    return "empty";
  }
  return run.recordsDirty > 0 || run.warnings.length > 0 ? "flawed" : "good";
}

/** Milliseconds spent running, without waits. An old run has only its start and its end. */
export function durationOf({ durationMs, durationAsOf, startedAt, finishedAt }: Run): number | undefined {
  if (typeof durationMs === "number") {
    return durationMs + (durationAsOf ? Math.max(0, dayjs().diff(durationAsOf)) : 0);
  }
  return startedAt && finishedAt ? dayjs(finishedAt).diff(startedAt) : undefined;
}

/** The fetched bytes whose records have been read. */
export function bytesDoneOf(run: Run): number {
  return run.bytesRead - (run.bytesBuffered ?? 0);
}

/** Of a running run. It stops short of 100, since the commit is still to come. */
export function percentOf(run: Run): number {
  return run.bytesTotal ? Math.min(99, Math.floor((100 * bytesDoneOf(run)) / run.bytesTotal)) : 0;
}

/** The data date and, of a job that runs several times a day, the time. */
export function describeDate({ dataDate, localTime }: Run): string {
  return localTime ? `${dataDate} · ${formatJobTime(localTime, dataDate)}` : dataDate;
}
