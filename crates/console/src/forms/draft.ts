// A form edits one JSON document, and each field changes only the key at its JSON pointer. So keys that have no field
// survive, and the API's errors, which come with pointers, find their fields.

import { useMutation } from "@tanstack/react-query";
import { get, set, unset } from "es-toolkit/compat";
import { createContext, use, useState } from "react";

import { problemOf, refusal } from "@/api/client";
import type { Violation } from "@/api/schema";
import { t } from "@/text/language";

import { useKeptState } from "./keptState";

/** Typed text that stands for no value. The key has its earlier value meanwhile, so nothing may be submitted. */
export interface Unreadable extends Violation {
  text: string;
}

export interface Draft<Document = unknown> {
  value: Document;
  /** The document that the changes were made to. For a restored draft, that is the one of its first visit. */
  base: Document;
  violations: Violation[];
  unreadable: Unreadable[];
  /** What the last submission threw, if it pointed to no key. */
  failure: unknown;
  /** Counts refused submissions, so that each one can lead to its first field. */
  refusals: number;
  /** `undefined` removes the key. The empty pointer is the whole document. */
  set: (pointer: string, value: unknown) => void;
  setUnreadable: (entry: Unreadable) => void;
  report: (error: unknown) => void;
  /** What is no part of the document, such as the fields of a choice that was switched away from. */
  aside: Partial<Record<string, unknown>>;
  setAside: (key: string, value: unknown) => void;
  /** Whether the form opened with changes from an earlier visit. */
  isRestored: boolean;
  /** Goes back to the initial document. */
  discard: () => void;
  /** After a save: the next visit starts afresh. */
  forget: () => void;
}

export const DraftContext = createContext<Draft | undefined>(undefined);

const keysOf = (pointer: string): string[] => pointer.split("/").slice(1);

export const isWithin = (pointer: string, parent: string): boolean => `${pointer}/`.startsWith(`${parent}/`);

export function valueAt(document: unknown, pointer: string): unknown {
  return get(document, keysOf(pointer));
}

function withValue<Document extends object>(document: Document, pointer: string, value: unknown): Document {
  if (pointer === "") {
    return value as Document;
  }
  const copy = structuredClone(document);
  if (value === undefined) {
    unset(copy, keysOf(pointer));
  } else {
    set(copy, keysOf(pointer), value);
  }
  return copy;
}

interface Options {
  /** A conflict then means that the name is taken. */
  isNew?: boolean;
  /** The name under which the browser keeps unsaved changes, without their secrets. */
  keepAs?: string;
}

export function useDraft<Document extends object>(initial: Document, { isNew, keepAs }: Options = {}): Draft<Document> {
  const kept = useKeptState(initial, keepAs);
  const [reported, setReported] = useState<Violation[]>([]);
  const [unreadable, setUnreadable] = useState<Unreadable[]>([]);
  const [failure, setFailure] = useState<unknown>();
  const [refusals, setRefusals] = useState(0);

  function clearErrors(edited: string) {
    const isElsewhere = ({ pointer }: Violation) => !isWithin(pointer, edited) && !isWithin(edited, pointer);
    setReported((all) => all.filter(isElsewhere));
    setUnreadable((all) => all.filter(isElsewhere));
  }
  return {
    ...kept.state,
    isRestored: kept.isRestored,
    forget: kept.forget,
    violations: [
      ...unreadable,
      ...reported.filter((one) => !unreadable.some(({ pointer }) => pointer === one.pointer)),
    ],
    unreadable,
    failure,
    refusals,
    set(pointer, next) {
      kept.setState((state) => ({ ...state, value: withValue(state.value, pointer, next) }));
      clearErrors(pointer);
    },
    setUnreadable(entry) {
      clearErrors(entry.pointer);
      setUnreadable((all) => [...all, entry]);
    },
    setAside(key, value) {
      kept.setState((state) => ({ ...state, aside: { ...state.aside, [key]: value } }));
    },
    report(error) {
      const found = violationsIn(error, isNew);
      setReported(found ?? []);
      setFailure(found ? undefined : error);
      setRefusals((count) => (error === undefined ? count : count + 1));
    },
    discard() {
      kept.discard();
      clearErrors("");
    },
  };
}

export const nameTaken: Violation = { pointer: "/name", detail: t("This name is taken", "该名称已被使用") };

export function violationsIn(error: unknown, isNew?: boolean): Violation[] | undefined {
  const problem = problemOf(error);
  return isNew && problem?.status === 409 ? [nameTaken] : problem?.errors;
}

/** The draft of the form that this component stands in. */
export function useEnclosingDraft(): Draft {
  const draft = use(DraftContext);
  if (!draft) {
    throw new Error("a field must stand in a DraftForm");
  }
  return draft;
}

/** For a choice that decides what a key may hold: sets the key's value aside, and brings back that of the new choice. */
export function switchVariant(
  draft: Draft,
  pointer: string,
  change: { from: string; to: string },
  fresh: unknown,
): void {
  if (change.from !== change.to) {
    draft.setAside(`${pointer}:${change.from}`, valueAt(draft.value, pointer));
    draft.set(pointer, draft.aside[`${pointer}:${change.to}`] ?? fresh);
  }
}

/** The document, for sending. Throws while a field shows text that is not in it. */
export function enteredIn<Document>(draft: Draft<Document>): Document {
  if (draft.unreadable.length > 0) {
    throw refusal(draft.unreadable);
  }
  return draft.value;
}

export function useSubmit<Document, Result>(draft: Draft<Document>, action: (value: Document) => Promise<Result>) {
  return useMutation({
    mutationFn: () => action(enteredIn(draft)),
    onMutate: () => draft.report(undefined),
    onError: draft.report,
  });
}
