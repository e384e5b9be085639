import { isWithin } from "@/forms/draft";

/** A key belongs to the first step that lists it or a key above it. */
const KEYS_BY_STEP = [
  ["/name", "/description", "/tags", "/reader/dataSource", "/writer/dataSource"],
  ["/reader", "/writer"],
  ["/mapping"],
  [""],
];

export function stepOf({ pointer }: { pointer: string }): number {
  return KEYS_BY_STEP.findIndex((keys) => keys.some((key) => isWithin(pointer, key)));
}
