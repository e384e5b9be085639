import { Radio } from "antd";

import { optionsOf } from "./ChoiceField";

interface Props<Variant extends string> {
  choices: Record<Variant, string>;
  value: NoInfer<Variant>;
  onChoose: (variant: NoInfer<Variant>) => void;
}

/** Chooses which keys the fields below it edit. It has no key of its own, and so no label or errors. */
export function VariantField<Variant extends string>({ choices, value, onChoose }: Props<Variant>) {
  return (
    <Radio.Group
      className="wide"
      style={{ marginBottom: 12 }}
      options={optionsOf(choices)}
      value={value}
      onChange={({ target }) => onChoose(target.value as Variant)}
    />
  );
}
