import { useQuery } from "@tanstack/react-query";
import { type TableColumnsType, Typography } from "antd";
import { Link } from "react-router";

import { jobs } from "@/api/queries";
import type { DeliveredFile, FileOutcome } from "@/api/schema";
import { ActionButton } from "@/parts/ActionButton";
import { DataTable } from "@/parts/DataTable";
import { Moment } from "@/parts/Moment";
import { Pill, type Tone } from "@/parts/Pill";
import { paths } from "@/paths";
import { useHasRole } from "@/session/user";
import { formatBytes, formatCount, withVisibleControls } from "@/text/format";
import { t } from "@/text/language";
import { fileStateNames, words } from "@/text/names";

import { forgetFiles, forgetting, markFiles, marking } from "./ledger";

const outcomes: Record<FileOutcome, { name: string; tone: Tone }> = {
  loaded: { name: fileStateNames.loaded, tone: "good" },
  skipped: { name: fileStateNames.skipped, tone: "plain" },
  refused: { name: t("Refused", "已拒绝"), tone: "bad" },
  marked: { name: t("Marked", "已标记"), tone: "empty" },
};

function FileName({ file: { path, size, digest } }: { file: DeliveredFile }) {
  return (
    <>
      <div className="mono verbatim">{withVisibleControls(path)}</div>
      <span className="muted small nowrap">{formatBytes(size)}</span>{" "}
      {digest && (
        <Typography.Text className="mono nowrap" type="secondary" title={digest} copyable={{ text: digest }}>
          {digest.slice(0, 8)}…
        </Typography.Text>
      )}
    </>
  );
}

function Outcome({ file: { outcome, runId } }: { file: DeliveredFile }) {
  const pill = <Pill tone={outcomes[outcome].tone}>{outcomes[outcome].name}</Pill>;
  return runId ? <Link to={paths.run(runId)}>{pill}</Link> : pill;
}

function Records({ file: { recordsWritten, recordsDirty } }: { file: DeliveredFile }) {
  const dirty = formatCount(recordsDirty);
  return (
    <>
      {formatCount(recordsWritten)}
      {recordsDirty > 0 && <div className="muted small">{t(`${dirty} dirty`, `脏数据 ${dirty}`)}</div>}
    </>
  );
}

function FileAction({ file: { job, path, outcome, dataDate } }: { file: DeliveredFile }) {
  const shown = withVisibleControls(path);
  if (outcome === "refused") {
    const title = t(`Mark ${shown} as loaded?`, `将 ${shown} 标记为已加载？`);
    return (
      <ActionButton
        size="small"
        confirm={{ title, content: marking.effect }}
        action={() => markFiles(job, { paths: [path], dataDate })}
      >
        {marking.name}
      </ActionButton>
    );
  }
  const title = t(`Forget ${shown}?`, `清除 ${shown} 的记录？`);
  return (
    <ActionButton size="small" confirm={{ title, content: forgetting.effect }} action={() => forgetFiles(job, [path])}>
      {forgetting.name}
    </ActionButton>
  );
}

const keyOf = ({ job, path, digest, loadedAt, outcome }: DeliveredFile) =>
  JSON.stringify([job, path, digest, loadedAt, outcome]);

export function FilesTable({ files }: { files: DeliveredFile[] }) {
  const mayAmend = useHasRole("operator");
  // The ledger outlives jobs, and only a job that exists can be told anything.
  const names = new Set(useQuery(jobs).data?.map(({ name }) => name));
  const columns: TableColumnsType<DeliveredFile> = [
    { title: words.file, width: "34%", render: (file: DeliveredFile) => <FileName file={file} /> },
    { title: t("Outcome", "结果"), render: (file: DeliveredFile) => <Outcome file={file} /> },
    {
      title: words.job,
      width: "16%",
      render: ({ job }: DeliveredFile) => (names.has(job) ? <Link to={paths.job(job)}>{job}</Link> : job),
    },
    { title: words.dataDate, dataIndex: "dataDate", className: "nowrap" },
    { title: t("When", "时间"), render: ({ loadedAt }: DeliveredFile) => <Moment at={loadedAt} /> },
    { title: t("Written", "写入"), align: "right", render: (file: DeliveredFile) => <Records file={file} /> },
    { align: "right", render: (file: DeliveredFile) => mayAmend && names.has(file.job) && <FileAction file={file} /> },
  ];
  return <DataTable rows={files} rowKey={keyOf} columns={columns} />;
}
