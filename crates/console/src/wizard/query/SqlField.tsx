import { Input } from "antd";

import { Field, type FieldProps } from "@/forms/Field";

export function SqlField({
  placeholder,
  minRows = 1,
  ...field
}: FieldProps & { placeholder: string; minRows?: number }) {
  return (
    <Field<string | null> {...field} wide>
      {({ value, set, input }) => (
        <Input.TextArea
          {...input}
          className="mono"
          autoSize={{ minRows, maxRows: 20 }}
          spellCheck={false}
          placeholder={placeholder}
          value={value ?? ""}
          onChange={({ target }) => set(target.value || (field.required ? "" : undefined))}
        />
      )}
    </Field>
  );
}
