import { Alert, Flex } from "antd";
import type { ReactNode } from "react";

import type { RunError } from "@/api/schema";
import { errorNames } from "@/text/errors";
import { t } from "@/text/language";

import { KeyedText } from "./KeyedText";

interface Props {
  error: RunError;
  action?: ReactNode;
  children?: ReactNode;
}

/** A failure of a run, a server or a file: its kind, what happened and what to do. */
export function RunErrorAlert({ error, action, children }: Props) {
  const description = (
    <Flex vertical gap={6} align="flex-start">
      <span className="verbatim">
        <KeyedText text={error.message} />
      </span>
      <span>
        <strong>{t("What to do: ", "处理建议：")}</strong>
        <KeyedText text={error.hint} about={error.message} />
      </span>
      {children}
    </Flex>
  );
  return <Alert type="error" showIcon title={errorNames[error.code]} description={description} action={action} />;
}
