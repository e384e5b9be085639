import { Progress, Statistic } from "antd";

import type { Run } from "@/api/schema";
import { formatBytes, formatCount, formatDuration, NOTHING } from "@/text/format";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { bytesDoneOf, durationOf, percentOf } from "./run";
import type { Rate } from "./useLiveRun";

function progressText(run: Run, rate?: Rate): string {
  const total = run.bytesTotal ? ` / ${formatBytes(run.bytesTotal)}` : "";
  const parts = [formatBytes(bytesDoneOf(run)) + total];
  if (run.bytesTotal && run.filesTotal && run.filesTotal > 1) {
    const files = `${formatCount(run.filesRead)} / ${formatCount(run.filesTotal)}`;
    parts.unshift(t(`${files} files`, `${files} 个文件`));
  }
  if (rate) {
    const [bytes, records] = [formatBytes(rate.bytesPerSecond), formatCount(rate.recordsPerSecond)];
    parts.push(t(`${bytes}/s`, `${bytes}/秒`), t(`${records} records/s`, `${records} 条/秒`));
  }
  return parts.join(" · ");
}

export function RunFigures({ run, rate }: { run: Run; rate?: Rate }) {
  const duration = durationOf(run);
  const figures = {
    [words.recordsRead]: formatCount(run.recordsRead),
    [words.recordsWritten]: formatCount(run.recordsWritten),
    [words.dirtyRecords]: formatCount(run.recordsDirty),
    [t("Files read", "读取文件")]: formatCount(run.filesRead),
    ...(run.filesSkipped > 0 && { [t("Files skipped", "跳过文件")]: formatCount(run.filesSkipped) }),
    [t("Fetched", "读取数据量")]: formatBytes(run.bytesRead),
    [words.duration]: duration === undefined ? NOTHING : formatDuration(duration),
  };
  return (
    <>
      {run.state === "running" && (
        <div>
          {run.bytesTotal !== 0 && <Progress percent={percentOf(run)} status="active" />}
          <span className="muted">{progressText(run, rate)}</span>
        </div>
      )}
      <div className="run-figures">
        {Object.entries(figures).map(([name, figure]) => (
          <div key={name} role="group" aria-label={name}>
            <Statistic title={name} formatter={() => figure} />
          </div>
        ))}
      </div>
    </>
  );
}
