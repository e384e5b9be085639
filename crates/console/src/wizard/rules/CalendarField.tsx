import { useQuery } from "@tanstack/react-query";
import { Select } from "antd";

import { calendars } from "@/api/queries";
import { Field, type FieldProps } from "@/forms/Field";
import { t } from "@/text/language";

export function CalendarField(field: FieldProps) {
  const options = useQuery(calendars).data?.map(({ name }) => ({ value: name, label: name }));
  return (
    <Field<string> {...field}>
      {({ value, set, input }) => (
        <Select
          {...input}
          allowClear
          virtual={false}
          placeholder={t("No calendar", "不使用日历")}
          options={options}
          value={value}
          onChange={(name) => set(name)}
        />
      )}
    </Field>
  );
}
