import { Flex, Input, Select } from "antd";
import { isNil } from "es-toolkit";
import { useState } from "react";

import { t } from "@/text/language";

import { Field, type FieldProps } from "./Field";

const TYPED = "typed";

const presets = [
  { value: ",", label: t("Comma ,", "逗号 ,") },
  { value: ";", label: t("Semicolon ;", "分号 ;") },
  { value: "|", label: t("Bar |", "竖线 |") },
  { value: "\\t", label: t("Tab", "制表符") },
  { value: "\\x1e", label: "RS (0x1E)" },
  { value: "", label: t("None", "无") },
];

/** Control characters as they are typed, since an input can't show them. */
function spelled(delimiter: string): string {
  const hex = (control: string) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`;
  return delimiter
    .replaceAll("\t", "\\t")
    .replace(/\p{Cc}/gu, hex)
    .replaceAll("\\u00", "\\x");
}

/** `placeholder` says what applies while the key is absent, if that is not simply the comma. */
export function DelimiterField({ placeholder, ...field }: FieldProps & { placeholder?: string }) {
  const [isTyping, setTyping] = useState(false);
  return (
    <Field<string> {...field}>
      {({ value, set, input }) => {
        const text = spelled(value ?? ",");
        const isTyped = isTyping || !presets.some((preset) => preset.value === text);
        function choose(choice: string) {
          setTyping(choice === TYPED);
          if (choice !== TYPED) {
            set(choice);
          }
        }
        return (
          <Flex gap={4}>
            <Select
              {...input}
              popupMatchSelectWidth={false}
              options={[...presets, { value: TYPED, label: t("Other", "自定义") }]}
              placeholder={placeholder}
              value={isTyped ? TYPED : placeholder && isNil(value) ? undefined : text}
              onChange={choose}
            />
            {isTyped && (
              <Input
                className="mono"
                aria-label={t("Typed delimiter", "自定义分隔符")}
                value={isTyping ? (value ?? ",") : text}
                onChange={(event) => {
                  setTyping(true);
                  set(event.target.value);
                }}
              />
            )}
          </Flex>
        );
      }}
    </Field>
  );
}
