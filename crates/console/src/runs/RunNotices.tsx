import { Alert } from "antd";

import type { Run } from "@/api/schema";
import { KeyedText } from "@/parts/KeyedText";
import { formatTime } from "@/text/format";
import { t } from "@/text/language";

import { hasEnded } from "./run";
import { describeDeadline, describeWait } from "./waits";

function nextCheckOf({ nextCheckAt }: Run): string | undefined {
  const time = nextCheckAt && formatTime(nextCheckAt);
  return time ? t(`It looks again at ${time}.`, `下次检查时间：${time}`) : undefined;
}

const deletedText = t(
  "This run's job has been deleted. The run is kept as history, and can't be retried.",
  "此运行所属的任务已被删除。运行记录仅供查看，不能重试。",
);
const unlandedText = t(
  "This run failed earlier, and the data that it failed on has still not landed.",
  "此运行曾经失败，当时的数据至今仍未写入。",
);

/** All that there is to say of a run besides its error. */
export function RunNotices({ run }: { run: Run }) {
  const wait = describeWait(run);
  return (
    <>
      {run.jobDeleted && <Alert type="warning" showIcon title={deletedText} />}
      {run.unresolved && hasEnded(run) && !run.error && <Alert type="error" showIcon title={unlandedText} />}
      {run.deadline && <Alert type={run.deadline.missed ? "warning" : "info"} showIcon title={describeDeadline(run)} />}
      {wait && (
        <Alert type="info" showIcon title={<span className="verbatim">{wait}</span>} description={nextCheckOf(run)} />
      )}
      {run.warnings.map((warning) => (
        <Alert
          key={warning}
          type="warning"
          showIcon
          title={
            <span className="verbatim">
              <KeyedText text={warning} />
            </span>
          }
        />
      ))}
    </>
  );
}
