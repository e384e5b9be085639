// Edits of the list of columns. A column without a name is called after its position, and the default mapping depends
// on whether any has a name. So each edit also rewrites the mapping, and every other column goes where it went before.

import { omit } from "es-toolkit";

import type { Column, Job, Mapping } from "@/api/schema";
import type { Draft } from "@/forms/draft";

import { mappingOf, pairsByRule } from "../mapping/pairs";
import { columnNames, headingOf, isSameName, listedColumns, nameOf } from "./columns";

export interface Layout {
  columns: Column[];
  mapping: Job["mapping"];
}

export function setLayout(set: Draft["set"], { columns, mapping }: Layout): void {
  set("/reader/column", columns);
  set("/mapping", mapping);
}

/** The job's mapping, spelled out if the default for `columns` would be another. */
function keptMapping(job: Job, columns: Column[]): Job["mapping"] {
  const before = mappingOf(job);
  return mappingOf({ ...job, reader: { ...job.reader, column: columns } }) === before ? job.mapping : before;
}

/** For `columns` that stand where the job's do, but may have other names. */
function renamedPairs(job: Job, columns: Column[]): Mapping | undefined {
  const before = columnNames(job.reader);
  const after = columns.map(nameOf);
  const renamed = (from: string) => after[before.findIndex((name) => isSameName(name, from))] ?? from;
  return Array.isArray(job.mapping) ? job.mapping.map(({ from, to }) => ({ from: renamed(from), to })) : undefined;
}

/** For `columns` that keep their names. A pair whose column is gone goes too. */
export function withColumns(job: Job, columns: Column[]): Layout {
  const mapping = keptMapping(job, columns);
  const isKept = ({ from }: { from: string }) => columns.map(nameOf).some((name) => isSameName(name, from));
  return { columns, mapping: Array.isArray(mapping) ? mapping.filter(isKept) : mapping };
}

export function withAddedColumn(job: Job): Layout {
  const names = columnNames(job.reader);
  const candidates = ["data_date", ...names.map((_, index) => `data_date_${index + 2}`)];
  const name = candidates.find((candidate) => !names.some((taken) => isSameName(taken, candidate)));
  const added: Column = { name, type: "date", format: "yyyy-MM-dd", value: "{TX_DATE}" };
  const columns = [...listedColumns(job.reader), added];
  return { columns, mapping: keptMapping(job, columns) };
}

/** `targets` are the columns of the table, if it exists. */
export function withoutColumn(job: Job, position: number, targets?: string[]): Layout {
  const names = columnNames(job.reader);
  const columns = listedColumns(job.reader)
    .map((column, index) => (index > position && !column.header ? { ...column, name: names[index] } : column))
    .toSpliced(position, 1);
  // With more columns than the table has, removing one is how they come to fit it. Otherwise each has its place.
  const holdsPlaces = targets && mappingOf(job) === "byPosition" && names.length <= targets.length;
  const mapping = holdsPlaces ? pairsByRule("byPosition", names, targets) : keptMapping(job, columns);
  if (!Array.isArray(mapping)) {
    return { columns, mapping };
  }
  const pairs = mapping.filter(({ from }) => !isSameName(from, names[position] ?? ""));
  return { columns, mapping: pairs };
}

export function withColumnName(job: Job, position: number, name: string | undefined): Layout {
  const columns = listedColumns(job.reader).map((column, index) =>
    // Renaming a column must not change which field it reads.
    index === position ? { ...column, name, header: headingOf(column) } : column,
  );
  return { columns, mapping: renamedPairs(job, columns) ?? job.mapping };
}

/** Reads by position what was read by heading. With `areValues`, the headings were a record, and so are no names. */
export function withoutHeader(job: Job, headings: string[], areValues: boolean): Layout {
  const columns = listedColumns(job.reader).map((column, position) => {
    const heading = headingOf(column);
    if (heading === undefined) {
      return column;
    }
    const index = headings.findIndex((other) => isSameName(other, heading));
    const isValue = areValues && nameOf(column, position) === heading;
    const plainName = index === position ? undefined : `c${index}`;
    return { ...omit(column, ["header", "optional"]), index, name: isValue ? plainName : nameOf(column, position) };
  });
  return { columns, mapping: renamedPairs(job, columns) ?? (areValues ? "byPosition" : job.mapping) };
}

/** Gives the columns that have no name of their own the `headings` of their fields. */
export function withHeader(job: Job, headings: string[]): Layout {
  const columns = listedColumns(job.reader).map((column) => {
    const heading = headings[column.index ?? -1];
    const isUnnamed = /^c\d+$/.test(column.name ?? "c0");
    return heading && isUnnamed ? { ...omit(column, ["index"]), name: heading } : column;
  });
  const isNamed = columns.some(headingOf);
  return { columns, mapping: renamedPairs(job, columns) ?? (isNamed ? undefined : job.mapping) };
}
