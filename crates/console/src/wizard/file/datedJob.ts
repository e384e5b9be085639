import type { Job } from "@/api/schema";
import { valueAt } from "@/forms/draft";
import { pathsOf } from "@/jobs/job";

import { datesIn, withDataDate } from "./datedPath";

/** The keys that hold paths or parts of them, in which a run fills in its dates. */
const PATH_KEYS = [
  "/reader/path",
  "/reader/include",
  "/reader/exclude",
  "/reader/entryFilter",
  "/reader/successMarker/path",
  "/reader/successMarker/perFile",
  "/reader/afterLoad/to",
  "/reader/onBadFile/to",
  "/writer/path",
  "/writer/namePrefix",
  "/writer/entryName",
  "/writer/successMarker/path",
];

export interface JobPath {
  pointer: string;
  path: string;
}

function allPaths(job: Job): JobPath[] {
  return PATH_KEYS.flatMap((pointer) => {
    const value = valueAt(job, pointer) as string | string[] | null | undefined;
    const isList = Array.isArray(value);
    return [value ?? []].flat().map((path, index) => ({ pointer: isList ? `${pointer}/${index}` : pointer, path }));
  });
}

export function pathsWithFixedDates(job: Job): JobPath[] {
  return allPaths(job).filter(({ path }) => datesIn(path).length > 0);
}

/** Each path that changes if its dates follow the data date, and the data date that reads the same files as now. */
export function datedPaths(job: Job, sampleDate: string): { dataDate: string; changed: JobPath[] } {
  const readDates = pathsOf(job).flatMap(datesIn);
  const isDated = pathsOf(job).some((path) => /\{(TX_DATE|RUN_TIME)/.test(path));
  const dataDate = isDated ? sampleDate : (readDates[0] ?? sampleDate);
  const changed = allPaths(job).flatMap(({ pointer, path }) => {
    const own = pointer.startsWith("/reader/path") ? [] : datesIn(path);
    // A date that the files don't have is left from another sample. As an offset, it would wait for another day's marker.
    const strayDate = own.find((day) => day !== dataDate && !readDates.includes(day));
    const hasKnownDate = isDated || readDates.length > 0 || own.length > 0;
    const dated = strayDate ? withDataDate(path, strayDate) : withDataDate(path, dataDate, readDates);
    return hasKnownDate && dated !== path ? [{ pointer, path: dated }] : [];
  });
  return { dataDate, changed };
}
