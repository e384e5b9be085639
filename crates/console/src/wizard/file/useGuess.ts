import { useMutation } from "@tanstack/react-query";
import { isEqual } from "es-toolkit";

import { api, bodyOf } from "@/api/client";
import type { Strings } from "@/api/schema";

import { useWizard } from "../context";
import { sampleDates } from "../queries";
import { GUESSED_KEYS, USUAL_ENTRIES } from "./guessed";

const isUsual = (entryFilter?: Strings) => isEqual(entryFilter ?? USUAL_ENTRIES, USUAL_ENTRIES);

export function useGuess() {
  const { job, saved, set, sample, setGuessed } = useWizard();
  const { dataSource, include, exclude, entryFilter, archivePassword } = job.reader;
  const request = {
    dataSource,
    include,
    exclude,
    entryFilter,
    archivePassword,
    job: saved?.name,
    ...sampleDates(job, sample),
  };
  return useMutation({
    mutationFn: (path: string) => bodyOf(api.POST("/api/v1/guess", { body: { ...request, path } })),
    onSuccess({ reader, notes }) {
      for (const key of GUESSED_KEYS) {
        set(`/reader/${key}`, reader[key]);
      }
      // An archive with none of the usual entries is readable only with the filter that the guess found for it.
      if (isUsual(entryFilter) && !isUsual(reader.entryFilter)) {
        set("/reader/entryFilter", reader.entryFilter);
      }
      const pointed = notes.map(({ key, message }) => ({
        pointer: `/reader/${key.replaceAll(".", "/")}`,
        detail: message,
      }));
      setGuessed({ reader, notes: pointed, retyped: [] });
    },
  });
}
