import { Checkbox } from "antd";

import { useEnclosingDraft } from "./draft";
import { type Binding, Field, type FieldProps } from "./Field";

interface Props extends FieldProps {
  /** What applies while the key is absent. */
  fallback?: boolean;
  /** For a key that is no boolean, but present or absent: the value that ticking first gives it. */
  enables?: object;
}

export function FlagField({ fallback = false, enables, ...field }: Props) {
  const draft = useEnclosingDraft();
  function tick(isTicked: boolean, { value, set }: Binding<unknown>) {
    if (!enables) {
      set(isTicked);
    } else if (isTicked) {
      set(draft.aside[field.at] ?? enables);
    } else {
      draft.setAside(field.at, value);
      set(undefined);
    }
  }
  return (
    <Field {...field} bare shallow>
      {(binding) => (
        <Checkbox
          id={binding.input.id}
          checked={Boolean(binding.value ?? fallback)}
          onChange={({ target }) => tick(target.checked, binding)}
        >
          {binding.input["aria-label"]}
        </Checkbox>
      )}
    </Field>
  );
}
