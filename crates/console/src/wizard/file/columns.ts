import { isNotNil, omit } from "es-toolkit";

import type { Column, ColumnType, Reader } from "@/api/schema";

export type Origin = "header" | "index" | "width" | "pointer" | "value" | "meta";

export const ORIGIN_KEYS = [
  "header",
  "optional",
  "index",
  "start",
  "width",
  "pointer",
  "value",
  "meta",
  "pattern",
] as const;
export const TYPE_KEYS = ["format", "decimalSeparator", "groupSeparator", "impliedScale"] as const;

export function listedColumns(reader: Reader): Column[] {
  const listed = reader.column?.filter((column) => column !== "*") ?? [];
  return listed.map((column) => (typeof column === "string" ? { name: column } : column));
}

export const nameOf = (column: Column, position: number): string => column.name ?? column.header ?? `c${position}`;

export const columnNames = (reader: Reader): string[] => listedColumns(reader).map(nameOf);

export const isSameName = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase();

export const isNumber = (type?: ColumnType | null): boolean =>
  ["int", "long", "double", "decimal"].includes(type ?? "");

export function originOf(column: Column): Origin {
  return (["index", "width", "pointer", "value", "meta"] as const).find((key) => isNotNil(column[key])) ?? "header";
}

/** The heading of the field that a column reads, if it finds its field that way. */
export function headingOf(column: Column): string | undefined {
  return originOf(column) === "header" ? (column.header ?? column.name ?? undefined) : undefined;
}

/** A column has one origin, so the keys of the others go. `earlier` is what it had when it last had this one. */
export function withOrigin(column: Column, origin: Origin, position: number, earlier?: Column): Column {
  const starts: Record<Origin, Column> = {
    header: {},
    index: { index: position },
    width: { width: 1 },
    pointer: { pointer: `/${nameOf(column, position)}` },
    value: { value: "" },
    meta: { meta: "file" },
  };
  return { ...omit(column, ORIGIN_KEYS), name: column.name ?? column.header, ...(earlier ?? starts[origin]) };
}

/** Without the keys that the new type would refuse. */
export function withType(column: Column, type: ColumnType): Column {
  const mayBeNumber = isNumber(type) || type === "string";
  const refused: readonly (keyof Column)[] = mayBeNumber ? ["format"] : TYPE_KEYS;
  const hasDecimals = type === "decimal" || type === "double";
  return { ...omit(column, hasDecimals ? refused : [...refused, "impliedScale"]), type };
}
