import { Field, type FieldProps } from "./Field";
import { numberNotation, type Scale } from "./notations";
import { TypedInput } from "./TypedInput";

interface Props extends FieldProps, Scale {
  /** What applies while the field is empty. */
  placeholder?: string | number;
  suffix?: string;
}

export function NumberField({ placeholder, suffix, unit, countsFrom, ...field }: Props) {
  const notation = numberNotation({ unit, countsFrom });
  return (
    <Field<number> {...field} showNumber={(number) => notation.write(number) + (suffix ? ` ${suffix}` : "")}>
      {({ typed }) => (
        <TypedInput
          {...typed}
          notation={notation}
          required={field.required}
          suffix={suffix}
          placeholder={placeholder?.toString()}
        />
      )}
    </Field>
  );
}
