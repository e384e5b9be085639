import { Button, Flex, Input } from "antd";

import { FileButton } from "@/parts/FileButton";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { Field, type FieldProps } from "./Field";
import { type StoredSecretProps, storedSecretText } from "./PasswordField";

/** A key or a certificate, pasted or read from a file. */
export function PemField({ isStored, isNeededAgain, ...field }: FieldProps & StoredSecretProps) {
  return (
    <Field<string | string[] | null> {...field} wide>
      {({ value, set, input }) => {
        const isKept = isStored && value === undefined;
        return (
          <Flex vertical gap={6}>
            <Input.TextArea
              {...input}
              className="mono"
              rows={3}
              spellCheck={false}
              placeholder={isKept ? storedSecretText(isNeededAgain) : "-----BEGIN …"}
              value={[value ?? ""].flat().join("\n")}
              onChange={(event) => set(event.target.value || undefined)}
            />
            <Flex gap={8}>
              <FileButton size="small" onFile={(file) => void file.text().then(set)}>
                {t("Upload a file", "上传文件")}
              </FileButton>
              {isKept && (
                <Button type="link" size="small" onClick={() => set(null)}>
                  {words.remove}
                </Button>
              )}
            </Flex>
          </Flex>
        );
      }}
    </Field>
  );
}
