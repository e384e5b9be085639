import { uniq } from "es-toolkit";

import type { DataSource } from "@/api/schema";
import type { Draft } from "@/forms/draft";

import { serverOf } from "./secrets";

const testedKeyName = (source: DataSource) => `hostKey of ${serverOf(source)}`;

export function rememberTestedKey(draft: Draft<DataSource>, tested: DataSource, fingerprint: string): void {
  draft.setAside(testedKeyName(tested), fingerprint);
}

/** The key that a test has found at the server that the form now names, unless the form names keys of its own. */
export function testedKeyOf({ value, aside }: Draft<DataSource>): string | undefined {
  return value.type === "sftp" && !value.hostKey ? (aside[testedKeyName(value)] as string | undefined) : undefined;
}

/** The form's source with that key pinned, so that no other is trusted after the test. */
export function withTestedKey(draft: Draft<DataSource>): DataSource {
  return { ...draft.value, hostKey: draft.value.hostKey ?? testedKeyOf(draft) };
}

/** Trusts one more key. A partner with several machines behind one name has a key for each, so none is dropped. */
export function withHostKey(source: DataSource, fingerprint: string, seenHostKey?: string | null): DataSource {
  const trusted = uniq([source.hostKey ?? seenHostKey ?? [], fingerprint].flat());
  // The daemon writes a list of one as its only item.
  return { ...source, hostKey: trusted.length > 1 ? trusted : fingerprint };
}
