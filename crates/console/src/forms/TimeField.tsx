import { Field, type FieldProps } from "./Field";
import { momentNotation, timeNotation } from "./notations";
import { TypedInput } from "./TypedInput";

interface Props extends FieldProps {
  withDate?: boolean;
  /** What applies while the field is empty. Without it, a time is required. */
  placeholder?: string;
}

/** A wall-clock time in the job's zone: a time of day or, `withDate`, one moment. */
export function TimeField({ withDate, placeholder, ...field }: Props) {
  const notation = withDate ? momentNotation : timeNotation;
  return (
    <Field<string> {...field}>
      {({ typed }) => <TypedInput {...typed} notation={notation} placeholder={placeholder} required={!placeholder} />}
    </Field>
  );
}
