import { DayInput } from "./DayInput";
import { Field, type FieldProps } from "./Field";

export function DayField(field: FieldProps) {
  return <Field<string> {...field}>{({ typed }) => <DayInput {...typed} required />}</Field>;
}
