import { type KeyboardEvent, useRef } from "react";

import { matches } from "@/parts/SearchBox";
import { t } from "@/text/language";

import type { Binding } from "./Field";

interface Option<Choice> {
  value: Choice;
  label?: string;
}

const advice = (text: string) =>
  t(`“${text}” names no one choice. Pick one from the list.`, `“${text}”无法对应到唯一的选项，请从列表中选择。`);

/** Props for a list that can be searched. Text that is left in it chooses the option that it names, or is refused. */
export function useListSearch<Choice extends string | number>(
  options: Option<Choice>[],
  choose: (choice: Choice) => void,
  { unreadable, onUnreadable }: Pick<Binding<unknown>["typed"], "unreadable" | "onUnreadable">,
  keep: () => void,
) {
  const search = useRef("");
  const labelOf = ({ value, label }: Option<Choice>) => label ?? String(value);

  function chooseTyped() {
    const text = search.current.trim();
    search.current = "";
    if (!text) {
      return;
    }
    const found = options.filter((option) => matches(text, labelOf(option)));
    const isNamed = (option: Option<Choice>) =>
      [labelOf(option), String(option.value)].some((name) => name.toLowerCase() === text.toLowerCase());
    const named = found.length === 1 ? found[0] : found.find(isNamed);
    if (named) {
      choose(named.value);
    } else {
      onUnreadable(text, advice(text));
    }
  }
  return {
    showSearch: {
      filterOption: (text: string, option?: Option<Choice>) => option !== undefined && matches(text, labelOf(option)),
      onSearch: (text: string) => {
        search.current = text;
      },
    },
    onSelect: () => {
      search.current = "";
    },
    onDeselect: () => {
      search.current = "";
    },
    onBlur: chooseTyped,
    // The refused text is no longer shown, so coming back to the field is all that withdraws it.
    onFocus: () => unreadable !== undefined && keep(),
  };
}

/** For the capture phase. A list would take Tab as a click on whichever option is highlighted. */
export function keepTabFromList(event: KeyboardEvent): void {
  if (event.key === "Tab") {
    event.stopPropagation();
  }
}
