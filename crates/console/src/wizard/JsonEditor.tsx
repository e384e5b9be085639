import { Alert, Card, Input } from "antd";
import { isPlainObject } from "es-toolkit";
import { useEffect, useState } from "react";

import { t } from "@/text/language";

import { useWizard } from "./context";

function parseJob(text: string): object {
  const job: unknown = JSON.parse(text);
  if (!isPlainObject(job)) {
    throw new SyntaxError(t("a job is an object, in braces", "任务必须是一个对象"));
  }
  return job;
}

/** While its text is no JSON object, the draft keeps the last one that was. */
export function JsonEditor({ onBroken }: { onBroken: (isBroken: boolean) => void }) {
  const { job, set, setGuessed } = useWizard();
  const [text, setText] = useState(() => JSON.stringify(job, null, 2));
  const [complaint, setComplaint] = useState<string>();

  // Its text goes with it, as when the draft is discarded.
  useEffect(() => () => onBroken(false), [onBroken]);

  function edit(typed: string) {
    setText(typed);
    try {
      set("", parseJob(typed));
      // What is written here is the user's own, and no longer a guess.
      setGuessed(undefined);
      setComplaint(undefined);
      onBroken(false);
    } catch (error) {
      setComplaint(t("This is not valid JSON: ", "JSON 格式有误：") + (error as Error).message);
      onBroken(true);
    }
  }
  return (
    <Card>
      <div className="stack">
        <Input.TextArea
          className="mono"
          aria-label={t("The job as JSON", "任务的 JSON")}
          style={{ height: "calc(100vh - 380px)", minHeight: 240 }}
          spellCheck={false}
          status={complaint ? "error" : undefined}
          value={text}
          onChange={(event) => edit(event.target.value)}
        />
        {complaint && <Alert type="error" showIcon title={complaint} />}
      </div>
    </Card>
  );
}
