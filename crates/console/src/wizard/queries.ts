import { keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";
import { useDebounce } from "use-debounce";

import { api, bodyOf } from "@/api/client";
import { SPARINGLY } from "@/api/queries";
import type { Job, PreviewRequest, Reader, TableRequest, TargetColumn } from "@/api/schema";
import { calendarOf, isQuery } from "@/jobs/job";

import { type Sample, useWizard } from "./context";
import { columnNames, listedColumns } from "./file/columns";

/** A request as it stood at the last pause in typing. */
export function useSettled<Request>(request: Request, pause = 400): [Request, boolean] {
  const text = JSON.stringify(request);
  const [settled] = useDebounce(text, pause);
  return [JSON.parse(settled) as Request, settled !== text];
}

/** What the daemon needs to fill in the dates of the sample. */
export function sampleDates(job: Job, { dataDate }: Sample) {
  return { timezone: job.timezone, dataDateOffset: job.dataDateOffset, calendar: calendarOf(job), dataDate };
}

export const previewQuery = (body: PreviewRequest) =>
  queryOptions({
    queryKey: ["preview", body],
    queryFn: ({ signal }) => bodyOf(api.POST("/api/v1/preview", { body, signal })),
    ...SPARINGLY,
  });

/** `changes` are made to the job's reader for this preview alone. */
export function usePreview({ enabled = true, changes }: { enabled?: boolean; changes?: Partial<Reader> } = {}) {
  const { job, saved, sample } = useWizard();
  const reader = { ...job.reader, ...changes };
  // Half-typed SQL may be costly to run.
  const pause = isQuery(reader) ? 1200 : undefined;
  const [body, isBehind] = useSettled<PreviewRequest>({ reader, ...sampleDates(job, sample), job: saved?.name }, pause);
  const hasPath = [body.reader.path, body.reader.query, body.reader.table].flat().some(Boolean);
  const query = useQuery({ ...previewQuery(body), enabled: enabled && hasPath, placeholderData: keepPreviousData });
  return { query, isBusy: isBehind || query.isFetching };
}

export type LivePreview = ReturnType<typeof usePreview>;

/** The names of the reader's columns. Without a list of them, only the file can tell. */
export function useColumnNames() {
  const { reader } = useWizard().job;
  const isListed = listedColumns(reader).length > 0;
  const { query } = usePreview({ enabled: !isListed });
  if (isListed) {
    return { names: columnNames(reader), error: null };
  }
  return { names: query.data?.columns.map(({ name }) => name) ?? [], error: query.error };
}

/** Nothing until the job names a table. */
export function tableRequest(job: Job, sample: Sample): TableRequest | null {
  // The JSON view can leave a job without its writer.
  const { dataSource, table } = { ...(job.writer as Partial<TableRequest> | undefined) };
  return dataSource && table ? { dataSource, table, ...sampleDates(job, sample) } : null;
}

export const tableQuery = (body: TableRequest | null) =>
  queryOptions({
    queryKey: ["table", body],
    queryFn: ({ signal }) => body && bodyOf(api.POST("/api/v1/describe-table", { body, signal })),
    ...SPARINGLY,
  });

/** Only the database's own answer makes a table `missing`. */
export interface TargetTable {
  state: "unnamed" | "asking" | "unknown" | "missing" | "present";
  /** Those of a table that is present. */
  columns?: TargetColumn[];
  error?: Error;
  askAgain: () => unknown;
}

export function useTargetTable(job: Job, sample: Sample): TargetTable {
  const request = tableRequest(job, sample);
  const [, isBehind] = useSettled(request);
  const { data, error, refetch } = useQuery({ ...tableQuery(request), enabled: !isBehind });
  const askAgain = () => refetch();
  if (!request) {
    return { state: "unnamed", askAgain };
  }
  if (error) {
    return { state: "unknown", error, askAgain };
  }
  if (!data) {
    return { state: "asking", askAgain };
  }
  return data.exists ? { state: "present", columns: data.columns, askAgain } : { state: "missing", askAgain };
}
