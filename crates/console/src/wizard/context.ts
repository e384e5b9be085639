import { useQuery } from "@tanstack/react-query";
import { createContext, use } from "react";

import { calendars } from "@/api/queries";
import type { Job, SavedJob } from "@/api/schema";
import type { Draft } from "@/forms/draft";
import { dataDateOf } from "@/jobs/dates";

import type { Guessed } from "./file/guessed";
import type { TargetTable } from "./queries";

/** The delivery that the preview reads. It is no part of the job. */
export interface Sample {
  dataDate?: string;
  /** The file that the user picked. */
  file?: string;
}

/** What the wizard keeps aside in its draft. */
export function memoryOf(draft: Draft<Job>, saved?: SavedJob): { sample: Sample; guessed?: Guessed } {
  return { sample: { dataDate: saved?.lastRun?.dataDate }, ...draft.aside };
}

export interface WizardState {
  draft: Draft<Job>;
  /** Absent for a new job. */
  saved?: SavedJob;
  table: TargetTable;
}

export const WizardContext = createContext<WizardState | undefined>(undefined);

export function useWizard() {
  const state = use(WizardContext);
  if (!state) {
    throw new Error("a step must stand in the wizard");
  }
  const { draft } = state;
  const { sample, guessed } = memoryOf(draft, state.saved);
  return {
    ...state,
    job: draft.value,
    set: draft.set,
    sample,
    setSample: (next: Sample) => draft.setAside("sample", next),
    guessed,
    setGuessed: (next: Guessed | undefined) => draft.setAside("guessed", next),
  };
}

/** The data date of the sample: the one that the user chose, or else that of a run now. */
export function useSampleDate(): string {
  const { job, sample } = useWizard();
  const known = useQuery(calendars).data;
  return sample.dataDate ?? dataDateOf(job, known);
}
