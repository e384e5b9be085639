import { Input, type InputProps } from "antd";
import { useState } from "react";

import { requiredText } from "@/text/violations";

import type { Notation } from "./notations";

export interface TypedInputProps<Value> extends Omit<InputProps, "value" | "onChange"> {
  notation: Notation<Value>;
  value?: Value | null;
  /** The text that `onUnreadable` was given, for as long as it stands. */
  unreadable?: string;
  onChange: (value: Value | undefined) => void;
  onUnreadable: (text: string, advice: string) => void;
}

/** Reads its text at every key, not when it is left: a tap on a button doesn't always take the focus away first. */
export function TypedInput<Value>(props: TypedInputProps<Value>) {
  const { notation, value, unreadable, required, onChange, onUnreadable, ...input } = props;
  const [typed, setTyped] = useState<{ text: string; value?: Value }>();
  const current = value ?? undefined;
  const written = current === undefined ? "" : notation.write(current);

  function read(text: string) {
    const isEmpty = text.trim() === "";
    const next = isEmpty ? undefined : notation.read(text);
    if (next === undefined && (required || !isEmpty)) {
      onUnreadable(text, isEmpty ? requiredText : notation.advice);
    } else {
      setTyped({ text, value: next });
      onChange(next);
    }
  }
  return (
    <Input
      autoComplete="off"
      spellCheck={false}
      {...input}
      value={unreadable ?? (typed && typed.value === current ? typed.text : written)}
      onChange={(event) => read(event.target.value)}
      onBlur={() => setTyped(undefined)}
      // Enter shows how the text was read. It starts nothing, since other fields may be yet to be filled in.
      onPressEnter={(event) => {
        event.preventDefault();
        setTyped(undefined);
      }}
    />
  );
}
