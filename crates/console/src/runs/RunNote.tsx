import { Progress } from "antd";

import type { Run } from "@/api/schema";
import { KeyedText } from "@/parts/KeyedText";
import { errorNames } from "@/text/errors";

import { percentOf } from "./run";
import { describeDeadline, describeWait } from "./waits";
import "./runs.css";

/** In a line or two, why a run stands where it does. */
export function RunNote({ run, brief }: { run: Run; brief?: boolean }) {
  const text = run.error?.message ?? run.reason ?? run.warnings[0];
  const detail = run.waitsFor ? describeWait(run) : text && <KeyedText text={text} />;
  const isRunning = run.state === "running";
  return (
    <div className="run-note" title={text}>
      {run.error && <div>{errorNames[run.error.code]}</div>}
      {run.deadline && <div className="small">{describeDeadline(run)}</div>}
      {isRunning && run.bytesTotal !== 0 && (
        <Progress percent={percentOf(run)} size="small" status="active" style={{ maxWidth: 320 }} />
      )}
      {detail && (!isRunning || run.waitsFor) && !(brief && run.error) && (
        <div className="muted small verbatim">{detail}</div>
      )}
    </div>
  );
}
