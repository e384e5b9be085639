import { Button, Input } from "antd";

import { t } from "@/text/language";
import { words } from "@/text/names";

import { Field, type FieldProps } from "./Field";

export interface StoredSecretProps {
  /** The daemon has one, which stays unless another is typed or it is removed. */
  isStored?: boolean;
  /** The stored one can't stay, so it must be typed again or removed. */
  isNeededAgain?: boolean;
}

interface Props extends FieldProps, StoredSecretProps {
  autoComplete?: string;
}

export function storedSecretText(isNeededAgain?: boolean): string {
  return isNeededAgain ? t("Give it again", "请重新提供") : t("Stored; leave empty to keep it", "已保存，留空则不修改");
}

export function PasswordField({ autoComplete = "new-password", isStored, isNeededAgain, ...field }: Props) {
  return (
    <Field<string | null> {...field}>
      {({ value, set, input }) => {
        const isKept = isStored && value === undefined;
        return (
          <>
            <Input.Password
              {...input}
              autoComplete={autoComplete}
              placeholder={isKept ? storedSecretText(isNeededAgain) : undefined}
              value={value ?? ""}
              onChange={(event) => set(event.target.value || (field.required ? "" : undefined))}
            />
            {isKept && (
              <Button type="link" size="small" style={{ padding: 0 }} onClick={() => set(null)}>
                {words.remove}
              </Button>
            )}
          </>
        );
      }}
    </Field>
  );
}
