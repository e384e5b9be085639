// Unsaved changes outlive a reload, a visit to another page and the session.

import { isEqual } from "es-toolkit";
import { useEffect, useState } from "react";

import { basePath } from "@/paths";
import { useUser } from "@/session/user";

interface State<Document> {
  base: Document;
  value: Document;
  aside: Partial<Record<string, unknown>>;
}

/** Wide, so that a secret under a key that is misspelt in the JSON view isn't kept either. */
const SECRET_KEY = /pass?w|passphrase|secret|private|token|clientKey/i;

function withoutSecrets(key: string, member: unknown): unknown {
  return SECRET_KEY.test(key) && member !== null ? undefined : member;
}

function load<Document>(key: string): State<Document> | undefined {
  const stored = JSON.parse(localStorage.getItem(key) ?? "null") as State<Document> | null;
  return stored && !isEqual(stored.value, stored.base) ? stored : undefined;
}

function store(key: string, state: State<unknown>): void {
  localStorage.removeItem(key);
  if (isEqual(state.value, state.base)) {
    return;
  }
  try {
    localStorage.setItem(key, JSON.stringify(state, withoutSecrets));
  } catch {
    // The storage is full. The form works without it.
  }
}

/** Without a `name`, nothing is kept. */
export function useKeptState<Document>(initial: Document, name?: string) {
  const user = useUser();
  const fresh = { base: initial, value: initial, aside: {} };
  const [key] = useState(name && `longshore.draft:${basePath}:${user.name}:${name}`);
  const [restored, setRestored] = useState(() => (key ? load<Document>(key) : undefined));
  const [state, setState] = useState<State<Document>>(restored ?? fresh);

  useEffect(() => {
    if (key) {
      store(key, state);
    }
  }, [key, state]);

  return {
    state,
    setState,
    isRestored: restored !== undefined,
    discard: () => {
      setRestored(undefined);
      setState(fresh);
    },
    forget: () => {
      if (key) {
        localStorage.removeItem(key);
      }
    },
  };
}
