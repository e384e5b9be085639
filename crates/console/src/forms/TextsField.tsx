import { CloseOutlined, PlusOutlined } from "@ant-design/icons";
import { Button, Flex, Input } from "antd";

import { t } from "@/text/language";
import { words } from "@/text/names";

import { Field, type FieldProps } from "./Field";

/** A list of long texts, such as SQL statements. */
export function TextsField({ placeholder, ...field }: FieldProps & { placeholder?: string }) {
  return (
    <Field<string[] | null> {...field} wide>
      {({ value, set, input }) => {
        const texts = value ?? [];
        return (
          <Flex vertical gap={6}>
            {texts.map((text, index) => (
              <Flex key={index} gap={4}>
                <Input.TextArea
                  className="mono"
                  autoSize
                  spellCheck={false}
                  aria-label={`${input["aria-label"]} ${index + 1}`}
                  placeholder={placeholder}
                  value={text}
                  onChange={(event) => set(texts.with(index, event.target.value))}
                />
                <Button
                  type="text"
                  icon={<CloseOutlined />}
                  aria-label={words.remove}
                  onClick={() => set(texts.toSpliced(index, 1))}
                />
              </Flex>
            ))}
            <div>
              <Button
                id={input.id}
                size="small"
                icon={<PlusOutlined aria-hidden />}
                onClick={() => set([...texts, ""])}
              >
                {t("Add", "添加")}
              </Button>
            </div>
          </Flex>
        );
      }}
    </Field>
  );
}
