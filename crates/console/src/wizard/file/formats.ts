// Which of a reader's keys go with which format. The daemon refuses a key that its format has no use for.

import type { Reader, ReaderFormat } from "@/api/schema";

const DELIMITED: ReaderFormat[] = ["auto", "csv", "text", "zip"];
const LINED: ReaderFormat[] = [...DELIMITED, "fixed", "excel"];

const formatsOfKeys = {
  encoding: [...DELIMITED, "fixed", "json", "jsonl"],
  fieldDelimiter: DELIMITED,
  quotedNull: DELIMITED,
  sheet: ["excel"],
  widthUnit: ["fixed"],
  recordLength: ["fixed"],
  recordsAt: ["json"],
  skipLines: LINED,
  skipHeader: LINED,
  skipFooter: LINED,
  footerPattern: LINED,
  recordFilter: LINED,
  ignoreOtherRecords: LINED,
  allowTotalsRow: LINED,
  commentPrefix: LINED,
  fieldCount: [...DELIMITED, "excel"],
  allowMissingFields: [...DELIMITED, "excel", "parquet"],
} satisfies Partial<Record<keyof Reader, ReaderFormat[]>>;

export type FormatKey = keyof typeof formatsOfKeys;

export const FORMAT_KEYS = Object.keys(formatsOfKeys) as FormatKey[];

/** As the daemon decides it: some keys leave no doubt about the format. */
export function formatOf({ fileFormat = "auto", sheet, recordsAt }: Reader): ReaderFormat {
  if (fileFormat === "auto" && sheet !== undefined) {
    return "excel";
  }
  return fileFormat === "auto" && recordsAt !== undefined ? "json" : fileFormat;
}

export const usesKey = (format: ReaderFormat, key: FormatKey): boolean =>
  (formatsOfKeys[key] as ReaderFormat[]).includes(format);

export const isDelimited = (format: ReaderFormat): boolean => DELIMITED.includes(format);

export const isJson = (format: ReaderFormat): boolean => format === "json" || format === "jsonl";

/** Whether the file gives its fields names, by a header or by its nature. */
export const namesFields = (reader: Reader): boolean =>
  Boolean(reader.skipHeader) || !usesKey(formatOf(reader), "skipHeader");
