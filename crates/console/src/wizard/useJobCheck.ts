import { useQuery, useQueryClient } from "@tanstack/react-query";
import { isEqual } from "es-toolkit";

import { api, problemOf, refusal } from "@/api/client";
import { jobs } from "@/api/queries";
import type { Job, TargetColumn, Violation } from "@/api/schema";
import { enteredIn, nameTaken } from "@/forms/draft";
import { isCopy } from "@/jobs/job";

import { memoryOf, type WizardState } from "./context";
import { columnNames } from "./file/columns";
import { withTargetTypes } from "./file/guessed";
import { misfits } from "./mapping/misfits";
import { previewQuery, sampleDates, tableQuery, tableRequest } from "./queries";
import { stepOf } from "./stepKeys";
import { steps } from "./steps";

const MAPPING_STEP = stepOf({ pointer: "/mapping" });

async function violationsOf(body: Job): Promise<Violation[]> {
  try {
    await api.POST("/api/v1/validate-job", { body });
    return [];
  } catch (error) {
    const violations = problemOf(error)?.errors;
    if (!violations) {
      throw error;
    }
    return violations;
  }
}

const whatMustFit = ({ reader, mapping, writer }: Job) => [
  reader.column,
  reader.skipHeader,
  reader.query,
  reader.table,
  mapping,
  writer,
];

/** Gives a function that returns the job, or throws what is wrong with its steps up to `step`. */
export function useJobCheck({ draft, saved, table }: WizardState) {
  const cache = useQueryClient();
  const takenNames = useQuery({ ...jobs, enabled: !saved }).data?.map(({ name }) => name) ?? [];
  const { sample, guessed } = memoryOf(draft, saved);

  // A server that is down stops no edit. The steps say what they could not check.
  async function targetColumns(job: Job): Promise<TargetColumn[] | undefined> {
    const query = { ...tableQuery(tableRequest(job, sample)), staleTime: 0 };
    const described = table.state === "unknown" ? null : await cache.query(query).catch(() => null);
    return described?.exists ? described.columns : undefined;
  }
  async function sourceColumns(job: Job): Promise<string[]> {
    const listed = columnNames(job.reader);
    const query = previewQuery({ reader: job.reader, ...sampleDates(job, sample), job: saved?.name });
    const preview = listed.length > 0 ? null : await cache.query(query).catch(() => null);
    return preview?.columns.map(({ name }) => name) ?? listed;
  }
  function refuseAny(violations: Violation[]) {
    if (violations.length > 0) {
      throw refusal(violations);
    }
  }

  return async (step: number): Promise<Job> => {
    const job = enteredIn(draft);
    const violations = (await violationsOf(job)).filter((violation) => stepOf(violation) <= step);
    // On saving, the daemon decides: the name may be taken by this very job, whose reply was lost.
    const isTaken = !saved && step < steps.length && takenNames.includes(job.name);
    refuseAny(isTaken ? [...violations, nameTaken] : violations);
    if (step < MAPPING_STEP || isCopy(job.reader) || (saved && isEqual(whatMustFit(job), whatMustFit(draft.base)))) {
      return job;
    }
    const targets = await targetColumns(job);
    // Its statements may give the table other columns before a run looks at it.
    const hasSetup = "table" in job.writer && Boolean(job.writer.setupSql?.length);
    refuseAny(hasSetup ? [] : misfits(job, await sourceColumns(job), targets));
    return withTargetTypes(job, guessed, targets);
  };
}
