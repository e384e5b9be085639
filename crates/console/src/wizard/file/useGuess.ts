import { useMutation, useQuery } from "@tanstack/react-query";
import { isEqual } from "es-toolkit";

import { api, bodyOf } from "@/api/client";
import { SPARINGLY } from "@/api/queries";
import type { Guess, GuessRequest, ReaderFormat, Strings } from "@/api/schema";
import { pathsOf } from "@/jobs/job";

import { useWizard } from "../context";
import { sampleDates, useSettled } from "../queries";
import { GUESSED_KEYS, USUAL_ENTRIES } from "./guessed";

const isUsual = (entryFilter?: Strings) => isEqual(entryFilter ?? USUAL_ENTRIES, USUAL_ENTRIES);

/** What the user has said of the file, which a guess is to go by. */
export type Known = Pick<GuessRequest, "fileFormat" | "sheet" | "recordsAt">;

function useRequest(): Omit<GuessRequest, "path"> {
  const { job, saved, sample } = useWizard();
  const { dataSource, include, exclude, entryFilter, archivePassword, pgp } = job.reader;
  return {
    dataSource,
    include,
    exclude,
    entryFilter,
    archivePassword,
    pgp,
    job: saved?.name,
    ...sampleDates(job, sample),
  };
}

/** What a guess finds in the job's first file, such as its sheets or its lines. It changes nothing in the job. */
export function useSampleOf(fileFormat: ReaderFormat): Guess | undefined {
  const path = pathsOf(useWizard().job)[0] ?? "";
  const [body] = useSettled<GuessRequest>({ ...useRequest(), path, fileFormat });
  return useQuery({
    queryKey: ["guess", body],
    queryFn: ({ signal }) => bodyOf(api.POST("/api/v1/guess", { body, signal })),
    enabled: body.path !== "",
    ...SPARINGLY,
  }).data;
}

export function useGuess() {
  const { set, setGuessed } = useWizard();
  const request = useRequest();
  return useMutation({
    mutationFn: (file: Known & { path: string }) =>
      bodyOf(api.POST("/api/v1/guess", { body: { ...request, ...file } })),
    onSuccess({ reader, notes }) {
      for (const key of GUESSED_KEYS) {
        set(`/reader/${key}`, reader[key]);
      }
      // An archive with none of the usual entries is readable only with the filter that the guess found for it.
      if (isUsual(request.entryFilter ?? undefined) && !isUsual(reader.entryFilter)) {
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
