// What the last guess said, kept so that the wizard can tell a guess from what the user has chosen.

import { isEqual } from "es-toolkit";

import type { Column, Job, Reader, TargetColumn, Violation } from "@/api/schema";
import { valueAt } from "@/forms/draft";

import { pairsOf } from "../mapping/pairs";
import { columnNames, headingOf, isNumber, isSameName, listedColumns, withType } from "./columns";

/** What a file can tell about itself. A guess leaves the reader's other keys alone. */
export const GUESSED_KEYS = [
  "encoding",
  "fileFormat",
  "sheet",
  "recordsAt",
  "widthUnit",
  "recordLength",
  "recordFilter",
  "fieldDelimiter",
  "skipLines",
  "skipHeader",
  "skipFooter",
  "commentPrefix",
  "footerPattern",
  "nullFormat",
  "fieldCount",
  "allowMissingFields",
  "csvReaderConfig",
  "textReaderConfig",
  "column",
] as const satisfies (keyof Reader)[];

export const USUAL_ENTRIES = ["*.csv", "*.txt", "*.tsv", "*.dat"];

export interface Guessed {
  reader: Reader;
  /** Their pointers count columns as the guess did. */
  notes: Violation[];
  /** The positions in the file of the fields whose type the user has chosen since. */
  retyped: number[];
}

/** Whether the format or the columns hold anything that a new guess would take from the user. */
export function hasEdits(reader: Reader, guessed?: Guessed): boolean {
  return GUESSED_KEYS.some((key) => !isEqual(reader[key], guessed?.reader[key]));
}

/** The position of a column's field in the file that was guessed from, or -1. */
export function fieldOf(column: Column, guessed: Guessed): number {
  const placeOf = (of: Column) => headingOf(of) ?? of.pointer ?? of.start;
  const place = placeOf(column);
  return column.index ?? listedColumns(guessed.reader).findIndex((other) => place && placeOf(other) === place);
}

/** The notes on keys that are still as they were guessed. */
export function openNotes(job: Job, guessed?: Guessed): Violation[] {
  if (!guessed) {
    return [];
  }
  const fields = listedColumns(job.reader).map((column) => fieldOf(column, guessed));
  return guessed.notes.flatMap(({ pointer: guessedAt, detail }) => {
    const pointer = guessedAt.replace(/(?<=^\/reader\/column\/)\d+/, (field) => String(fields.indexOf(Number(field))));
    const isOpen = !pointer.includes("/-1") && isEqual(valueAt(job, pointer), valueAt(guessed, guessedAt));
    return isOpen ? [{ pointer, detail }] : [];
  });
}

/** A guess has seen one file, and the table knows better: an id that looked like a number may start with 0 tomorrow. */
export function withTargetTypes(job: Job, guessed?: Guessed, targets?: TargetColumn[]): Job {
  if (!guessed || !targets || listedColumns(job.reader).length === 0) {
    return job;
  }
  const names = columnNames(job.reader);
  const pairs = pairsOf(job, names, targets);
  const column = listedColumns(job.reader).map((own, position) => {
    const field = fieldOf(own, guessed);
    const to = pairs.find(({ from }) => isSameName(from, names[position] ?? ""))?.to ?? "";
    const type = targets.find(({ name }) => isSameName(name, to))?.type;
    // Text is converted by the table itself, and a fraction must not pass for a whole number.
    const isSettled = [undefined, "string", type].includes(own.type) || (type === "long" && isNumber(own.type));
    return !type || isSettled || field < 0 || guessed.retyped.includes(field) ? own : withType(own, type);
  });
  return { ...job, reader: { ...job.reader, column } };
}
