import { Select } from "antd";
import { isEqual, union } from "es-toolkit";
import { useState } from "react";

import { withVisibleControls } from "@/text/format";

import { type Binding, Field, type FieldProps } from "./Field";
import { keepTabFromList, useListSearch } from "./useListSearch";

type Item = string | number;

interface Props extends FieldProps {
  /** With them, nothing else may be chosen. */
  options?: { value: Item; label?: string }[];
  /** The items that typed text stands for. By default it is one. */
  split?: (text: string) => string[];
  placeholder?: string;
  /** A list that the daemon takes as no list, and so is shown as none. */
  unset?: Item[];
}

interface InputProps extends Props {
  binding: Binding<Item | Item[] | null>;
  items: Item[];
  onChange: (items: Item[]) => void;
}

/** `*.csv *.txt` is two patterns, and `daily report*.csv` is one. */
export function splitPatterns(text: string): string[] {
  const parts = text.split(/[\s,;，；]+/).filter(Boolean);
  return parts.every((part) => /[*?]|\.\w+$/.test(part)) ? parts : [text];
}

export const splitAtCommas = (text: string): string[] => text.split(/\s*[,，]\s*/).filter(Boolean);

/** A list, or a key that takes one value or a list. */
export function ListField(props: Props) {
  const Input = props.options ? ChosenItems : TypedItems;
  return (
    <Field<Item | Item[] | null> {...props}>
      {(binding) => (
        <div onKeyDownCapture={keepTabFromList}>
          <Input
            {...props}
            binding={binding}
            items={isEqual(binding.value, props.unset) ? [] : [binding.value ?? []].flat()}
            onChange={(items) => binding.set(items.length > 0 || props.required ? items : undefined)}
          />
        </div>
      )}
    </Field>
  );
}

function ChosenItems({ binding, items, options = [], placeholder, onChange }: InputProps) {
  const add = (item: Item) => onChange(union(items, [item]));
  const search = useListSearch(options, add, binding.typed, () => onChange(items));
  return (
    <Select
      {...binding.input}
      {...search}
      mode="multiple"
      options={options}
      placeholder={placeholder}
      value={items}
      onChange={(chosen) => onChange(chosen)}
    />
  );
}

/** Text is in the list from its first key on. Enter, or leaving the field, only turns it into a tag. */
function TypedItems({ binding, items, split = (text) => [text], placeholder, onChange }: InputProps) {
  const [typing, setTyping] = useState<{ text: string; tags: Item[] }>();
  const tags = typing?.tags ?? items;
  function type(text: string) {
    setTyping(text ? { text, tags } : undefined);
    onChange(union<Item>(tags, text.trim() ? split(text.trim()) : []));
  }
  return (
    <Select<Item[]>
      {...binding.input}
      mode="tags"
      open={false}
      suffix={null}
      placeholder={placeholder}
      labelRender={({ value }) => withVisibleControls(String(value)) || '""'}
      showSearch={{ searchValue: typing?.text ?? "", onSearch: type }}
      value={tags}
      onSelect={() => setTyping(undefined)}
      onBlur={() => setTyping(undefined)}
      onDeselect={(removed) => {
        setTyping(undefined);
        onChange(items.filter((item) => item !== removed));
      }}
    />
  );
}
