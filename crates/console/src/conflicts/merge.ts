// Comparing and merging JSON documents that two people have edited. A list counts as one value.

import { isEqual, isPlainObject, union } from "es-toolkit";

type Keys = Record<string, unknown>;

const isObject = (value: unknown): value is Keys => isPlainObject(value);
const keysOf = (...objects: Keys[]): string[] => objects.map(Object.keys).reduce(union);

/** The JSON pointers of the values that differ. */
export function differences(before: unknown, after: unknown, pointer = ""): string[] {
  if (isObject(before) && isObject(after)) {
    return keysOf(before, after).flatMap((key) => differences(before[key], after[key], `${pointer}/${key}`));
  }
  return isEqual(before, after) ? [] : [pointer];
}

/** Schedules or sources of two types, or a table's and a file's writer, have keys that don't mix. */
function isSameKind(one: Keys, other: Keys): boolean {
  return one.type === other.type && "table" in one === "table" in other;
}

/** Both sides' changes to `base`. Where both changed a value, mine stands. */
export function merge(base: unknown, mine: unknown, theirs: unknown): unknown {
  if (isEqual(mine, base)) {
    return theirs;
  }
  if (!isObject(mine) || !isObject(theirs) || !isSameKind(mine, theirs)) {
    return mine;
  }
  const before = isObject(base) ? base : {};
  const merged = keysOf(mine, theirs).map((key) => [key, merge(before[key], mine[key], theirs[key])]);
  return Object.fromEntries(merged.filter(([, value]) => value !== undefined));
}
