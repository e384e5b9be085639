// Which keys a written file's format has. The daemon refuses the others.

import { isNil } from "es-toolkit";

import type { FileWriter, WriterFormat } from "@/api/schema";

export type OutputFormat = Exclude<WriterFormat, "auto" | "zip">;

const BY_EXTENSION: Partial<Record<string, OutputFormat>> = {
  xlsx: "excel",
  parquet: "parquet",
  jsonl: "jsonl",
  ndjson: "jsonl",
  json: "json",
};

const PACKED_ENDING = /(\.(gz|gzip|bz2|zip|zst|zstd))?(\.(pgp|gpg|asc))?$/;

function formatOfName(name?: string | null): OutputFormat | undefined {
  const inner = name?.toLowerCase().replace(PACKED_ENDING, "") ?? "";
  return BY_EXTENSION[/\.(\w+)$/.exec(inner)?.[1] ?? ""];
}

export function outputFormat({ fileFormat = "auto", entryName, path }: FileWriter): OutputFormat {
  if (fileFormat === "auto") {
    return formatOfName(entryName) ?? formatOfName(path) ?? "csv";
  }
  return fileFormat === "zip" ? "csv" : fileFormat;
}

const DELIMITED: OutputFormat[] = ["csv", "text"];
const TEXTUAL: OutputFormat[] = [...DELIMITED, "fixed", "jsonl", "json"];
const HEADED: OutputFormat[] = [...DELIMITED, "fixed", "excel"];

const FORMAT_KEYS = {
  fieldDelimiter: { formats: DELIMITED, usual: "," },
  nullFormat: { formats: DELIMITED, usual: "\\N" },
  encoding: { formats: [...DELIMITED, "fixed"], usual: "utf-8" },
  header: { formats: HEADED, usual: false },
  headerNames: { formats: HEADED },
  lineDelimiter: { formats: TEXTUAL, usual: "\n" },
  dateFormat: { formats: TEXTUAL },
  headerLine: { formats: TEXTUAL },
  footerLine: { formats: TEXTUAL },
  widths: { formats: ["fixed"] },
  widthUnit: { formats: ["fixed"] },
  impliedScale: { formats: ["fixed"] },
  sheet: { formats: ["excel"] },
} satisfies Partial<Record<keyof FileWriter, Use>>;

interface Use {
  formats: OutputFormat[];
  usual?: unknown;
}

export type FormatKey = keyof typeof FORMAT_KEYS;

export const formatKeys = Object.keys(FORMAT_KEYS) as FormatKey[];

export function hasKey(format: OutputFormat, key: FormatKey): boolean {
  const { formats }: Use = FORMAT_KEYS[key];
  return formats.includes(format);
}

export function isSet(writer: FileWriter, key: FormatKey): boolean {
  const { usual }: Use = FORMAT_KEYS[key];
  return !isNil(writer[key]) && writer[key] !== usual;
}
