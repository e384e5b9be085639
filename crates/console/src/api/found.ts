import { problemOf } from "./client";

export function isNotFound(error: unknown): boolean {
  return problemOf(error)?.status === 404;
}
