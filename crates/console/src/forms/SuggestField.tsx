import { AutoComplete } from "antd";

import { matches } from "@/parts/SearchBox";

import { Field, type FieldProps } from "./Field";
import { keepTabFromList } from "./useListSearch";

interface Props extends FieldProps {
  suggestions: string[];
  placeholder?: string;
}

/** Free text, with the usual values at hand. */
export function SuggestField({ suggestions, placeholder, ...field }: Props) {
  return (
    <Field<string | null> {...field}>
      {({ value, set, input }) => {
        const isSettled = suggestions.some((suggestion) => suggestion.toLowerCase() === value?.toLowerCase());
        const offered = suggestions.filter((suggestion) => isSettled || matches(value ?? "", suggestion));
        return (
          <div onKeyDownCapture={keepTabFromList}>
            <AutoComplete
              {...input}
              virtual={offered.length > 50}
              placeholder={placeholder}
              options={offered.map((suggestion) => ({ value: suggestion }))}
              value={value ?? ""}
              onChange={(text: string) => set(text || (field.required ? "" : undefined))}
            />
          </div>
        );
      }}
    </Field>
  );
}
