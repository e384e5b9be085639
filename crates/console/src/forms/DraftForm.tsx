import { Alert, Button, Form } from "antd";
import { createContext, type ReactNode, useCallback, useEffect, useRef, useState } from "react";
import { useLocation } from "react-router";

import type { Violation } from "@/api/schema";
import { Failure } from "@/parts/Failure";
import { describeViolation } from "@/text/violations";
import { labelAt } from "@/text/labels";
import { t } from "@/text/language";

import { type Draft, DraftContext, isWithin } from "./draft";
import "./forms.css";

interface Claim {
  pointer: string;
  shallow?: boolean;
}

interface FormState {
  /** A field says that it shows the messages under its pointer, until it calls the function that it gets back. */
  claim: (claim: Claim) => () => void;
  /** The field that the address leads to, as in `#/reader/path`. */
  sought?: { pointer: string; visit: string };
  notes: Violation[];
}

export const FormContext = createContext<FormState>({ claim: () => () => undefined, notes: [] });

interface Props {
  draft: Draft;
  /** Doubts, which are shown as violations are but stop nothing. */
  notes?: Violation[];
  onSubmit?: () => void;
  disabled?: boolean;
  children: ReactNode;
}

const restoredText = t(
  "This is your unsaved draft. Enter any new password or key again: drafts don't keep them.",
  "已恢复你未保存的草稿。草稿不保留密码和私钥，如之前填写过，请重新输入。",
);

function Message({ type, message }: { type: "error" | "warning"; message: Violation }) {
  const label = labelAt(message.pointer);
  const title = (
    <span className="verbatim">
      {label ? <strong>{label + t(":", "：")}</strong> : message.pointer && <code>{message.pointer}</code>}{" "}
      {describeViolation(message)}
    </span>
  );
  return <Alert type={type} showIcon title={title} />;
}

/** Violations and notes that no field on the screen shows are listed at the top. */
export function DraftForm({ draft, notes = [], onSubmit, disabled, children }: Props) {
  const root = useRef<HTMLDivElement>(null);
  const { hash, key: visit } = useLocation();
  const [claims, setClaims] = useState<Claim[]>([]);
  const claim = useCallback((added: Claim) => {
    setClaims((all) => [...all, added]);
    return () => setClaims((all) => all.filter((other) => other !== added));
  }, []);
  const isUnclaimed = ({ pointer }: Violation) =>
    !claims.some((by) => (by.shallow ? pointer === by.pointer : isWithin(pointer, by.pointer)));

  useEffect(() => {
    const frame = requestAnimationFrame(() => {
      const first = root.current?.querySelector(".form-problems > .ant-alert-error, .ant-form-item-has-error");
      if (draft.refusals > 0) {
        first?.scrollIntoView({ block: "center" });
      }
    });
    return () => cancelAnimationFrame(frame);
  }, [draft.refusals]);

  const discard = (
    <Button size="small" onClick={draft.discard}>
      {t("Discard the draft", "放弃草稿")}
    </Button>
  );
  const list = (type: "error" | "warning", messages: Violation[]) =>
    messages.filter(isUnclaimed).map((one) => <Message key={one.pointer + one.detail} type={type} message={one} />);
  return (
    <div ref={root}>
      <div className="form-problems">
        {draft.isRestored && <Alert type="info" role="status" showIcon title={restoredText} action={discard} />}
        {draft.failure !== undefined && <Failure error={draft.failure} />}
        {list("error", draft.violations)}
        {list("warning", notes)}
      </div>
      <Form layout="vertical" noValidate disabled={disabled} onFinish={() => onSubmit?.()}>
        <DraftContext value={draft}>
          <FormContext value={{ claim, sought: { pointer: hash.slice(1), visit }, notes }}>{children}</FormContext>
        </DraftContext>
      </Form>
    </div>
  );
}
