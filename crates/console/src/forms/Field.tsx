import { Form } from "antd";
import { type ReactNode, use, useEffect, useId, useLayoutEffect } from "react";

import { describeViolation, requiredText } from "@/text/violations";
import { labelAt, listedPointer } from "@/text/labels";

import { isWithin, useEnclosingDraft, valueAt } from "./draft";
import { FormContext } from "./DraftForm";

export interface FieldProps {
  /** The key's JSON pointer. */
  at: string;
  /** By default the key's, from `text/labels.ts`. */
  label?: string;
  /** In a table, whose headings say enough: the label is for screen readers only. */
  bare?: boolean;
  hint?: ReactNode;
  required?: boolean;
  /** Takes a whole row of a grid of fields. */
  wide?: boolean;
  /** For a key whose change calls for a change of others. */
  onEdit?: (value: unknown) => void;
}

interface InputProps {
  id: string;
  "aria-label": string;
  "aria-invalid": boolean;
}

export interface Binding<Value> {
  value: Value | undefined;
  set: (value: Value | undefined) => void;
  /** Props that tie an input to its label. */
  input: InputProps;
  /** Those, and the props of an input whose text may stand for no value. */
  typed: InputProps & {
    value: Value | undefined;
    unreadable: string | undefined;
    onChange: (value: Value | undefined) => void;
    onUnreadable: (text: string, advice: string) => void;
  };
}

interface Props<Value> extends FieldProps {
  /** Leaves the violations of keys below this one to their own fields. */
  shallow?: boolean;
  /** Puts the bounds in the API's errors into the field's unit. */
  showNumber?: (number: number) => string;
  children: (binding: Binding<Value>) => ReactNode;
}

function unfold(id: string): void {
  document.getElementById(id)?.closest("details")?.setAttribute("open", "");
}

/** One key of the enclosing draft, with its label and whatever the API has against it. */
export function Field<Value>(props: Props<Value>) {
  const { at, label = labelAt(at) ?? at, bare, hint, required, wide, shallow, showNumber, onEdit, children } = props;
  const id = useId();
  const draft = useEnclosingDraft();
  const { claim, sought, notes } = use(FormContext);
  const isOwn = ({ pointer }: { pointer: string }) => (shallow ? pointer === at : isWithin(pointer, at));
  const complaints = draft.violations.filter(isOwn);
  const remarks = notes.filter(isOwn);
  const isInvalid = complaints.length > 0;
  const hasMessage = isInvalid || remarks.length > 0;
  const visit = sought?.pointer === listedPointer(at) ? sought.visit : undefined;

  useLayoutEffect(() => {
    if (!hasMessage) {
      return undefined;
    }
    unfold(id);
    return claim({ pointer: at, shallow });
  }, [hasMessage, at, shallow, id, claim]);

  useEffect(() => {
    if (visit !== undefined) {
      unfold(id);
      document.getElementById(id)?.focus({ preventScroll: true });
      document.getElementById(id)?.scrollIntoView({ block: "center" });
    }
  }, [visit, id]);

  const value = valueAt(draft.value, at) as Value | undefined;
  const messages = (isInvalid ? complaints : remarks).map((message) => describeViolation(message, showNumber));
  const help = isInvalid && required && value === "" ? requiredText : messages.join("\n");
  const input = { id, "aria-label": label, "aria-invalid": isInvalid };
  function set(next: Value | undefined) {
    draft.set(at, next);
    onEdit?.(next);
  }
  return (
    <Form.Item
      className={wide ? "wide" : undefined}
      label={bare ? undefined : label}
      htmlFor={id}
      required={required}
      extra={hint}
      validateStatus={isInvalid ? "error" : hasMessage ? "warning" : undefined}
      help={hasMessage ? <span className="verbatim">{help}</span> : undefined}
    >
      {children({
        value,
        set,
        input,
        typed: {
          ...input,
          value,
          unreadable: draft.unreadable.find(({ pointer }) => pointer === at)?.text,
          onChange: set,
          onUnreadable: (text, detail) => draft.setUnreadable({ pointer: at, text, detail }),
        },
      })}
    </Form.Item>
  );
}
