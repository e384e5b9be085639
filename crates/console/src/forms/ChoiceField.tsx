import { Select } from "antd";

import { type Binding, Field, type FieldProps } from "./Field";
import { keepTabFromList, useListSearch } from "./useListSearch";

interface Props<Choice extends string> extends FieldProps {
  choices: Record<Choice, string>;
  /** What applies while the key is absent. */
  fallback?: NoInfer<Choice>;
  /** For a choice that changes more than its own key. */
  onChoose?: (choice: Choice) => void;
  disabled?: boolean;
}

export function optionsOf<Choice extends string>(choices: Record<Choice, string>) {
  return Object.entries<string>(choices).map(([value, label]) => ({ value: value as Choice, label }));
}

export const namedAsTheyAre = (values: string[]) => Object.fromEntries(values.map((value) => [value, value]));

export function ChoiceField<Choice extends string>(props: Props<Choice>) {
  return <Field<Choice> {...props}>{(binding) => <ChoiceInput {...props} binding={binding} />}</Field>;
}

function ChoiceInput<Choice extends string>(props: Props<Choice> & { binding: Binding<Choice> }) {
  const { value, set, input, typed } = props.binding;
  const options = optionsOf(props.choices);
  const choose = props.onChoose ?? set;
  const search = useListSearch(options, choose, typed, () => set(value));
  return (
    <div onKeyDownCapture={keepTabFromList}>
      <Select<Choice, (typeof options)[number]>
        {...input}
        {...(options.length > 10 && search)}
        options={options}
        virtual={options.length > 50}
        popupMatchSelectWidth={options.length > 50}
        disabled={props.disabled}
        value={value ?? props.fallback}
        onChange={(choice) => choose(choice)}
      />
    </div>
  );
}
