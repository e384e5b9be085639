// The places of a fixed-width reader's columns, counted from 0.

import { isNil } from "es-toolkit";

import type { Column } from "@/api/schema";

import { isSameName, nameOf } from "./columns";

export interface Place {
  /** The column's position in the list. */
  position: number;
  start: number;
  end: number;
}

export function placesOf(columns: Column[]): Place[] {
  let end = 0;
  return columns.flatMap(({ start: given, width }, position) => {
    if (isNil(width)) {
      return [];
    }
    const start = isNil(given) ? end : given - 1;
    end = start + width;
    return [{ position, start, end }];
  });
}

/**
 * Cuts the column that holds `at` in two, or joins the two that meet there, or makes a column of the text before it.
 * Each column is given its name and its start, since both would otherwise follow from its position.
 */
export function withCutToggled(given: Column[], at: number): Column[] {
  const places = placesOf(given);
  const columns: Column[] = given.map((column, position) => {
    const place = places.find((one) => one.position === position);
    return { ...column, name: nameOf(column, position), ...(place && { start: place.start + 1 }) };
  });
  const ending = (place: Place, end: number) =>
    columns.with(place.position, { ...columns[place.position], width: end - place.start });
  const added = (start: number, end: number): Column => ({
    name: freeName(columns),
    start: start + 1,
    width: end - start,
  });

  const around = places.find(({ start, end }) => start < at && at < end);
  if (around) {
    return ending(around, at).toSpliced(around.position + 1, 0, added(at, around.end));
  }
  const left = places.find(({ end }) => end === at);
  const right = places.find(({ start }) => start === at);
  if (left) {
    return right ? ending(left, right.end).toSpliced(right.position, 1) : columns.toSpliced(left.position, 1);
  }
  const before = places.filter(({ end }) => end < at).toSorted((one, other) => other.end - one.end)[0];
  return columns.toSpliced(before ? before.position + 1 : 0, 0, added(before?.end ?? 0, at));
}

function freeName(columns: Column[]): string | undefined {
  const candidates = [...columns.keys(), columns.length].map((number) => `c${number}`);
  return candidates.find((name) => !columns.some((column) => isSameName(column.name ?? "", name)));
}
