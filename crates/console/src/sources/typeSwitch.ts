import { omit, pick } from "es-toolkit";

import type { DataSource, SourceType } from "@/api/schema";
import type { Draft } from "@/forms/draft";

import { takes } from "./source";

const COMMON_KEYS = ["name", "description"] as const;

/** A type refuses the others' keys, so they are set aside until the user comes back. The login often carries over. */
export function switchType(draft: Draft<DataSource>, type: SourceType): void {
  const source = draft.value;
  const earlier = draft.aside[type] as Partial<DataSource> | undefined;
  const takesLogin = takes(type, "host") && !earlier?.host;
  const login = takesLogin ? pick(source, ["host", "username", "password"]) : {};
  draft.setAside(source.type, omit(source, COMMON_KEYS));
  draft.set("", { ...pick(source, COMMON_KEYS), ...login, ...earlier, type });
}
