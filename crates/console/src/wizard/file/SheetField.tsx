import { AutoComplete } from "antd";

import type { Sheet } from "@/api/schema";
import { Field } from "@/forms/Field";
import { keepTabFromList } from "@/forms/useListSearch";
import { t } from "@/text/language";

import { useSampleOf } from "./useGuess";

/** A sheet of the sample, or any name or pattern. A position, which only a job file can give, shows until it is changed. */
export function SheetField({ onPick }: { onPick: (sheet: string) => void }) {
  const sheets = useSampleOf("excel")?.sheets ?? [];
  const options = [
    ...sheets.map((value) => ({ value })),
    { value: "*", label: t("* (all sheets)", "*（全部工作表）") },
  ];
  return (
    <Field<Sheet> at="/reader/sheet">
      {({ value, set, input }) => (
        <div onKeyDownCapture={keepTabFromList}>
          <AutoComplete
            {...input}
            options={options}
            placeholder={
              typeof value === "number"
                ? t(`Sheet number ${value + 1}`, `第 ${value + 1} 个工作表`)
                : t("The only one with cells", "唯一有内容的工作表")
            }
            value={typeof value === "string" ? value : ""}
            onChange={(text: string) => set(text || undefined)}
            onSelect={(sheet: string) => onPick(sheet)}
          />
        </div>
      )}
    </Field>
  );
}
