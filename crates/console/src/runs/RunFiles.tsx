import { useInfiniteQuery } from "@tanstack/react-query";
import type { TableColumnsType } from "antd";

import { runFiles } from "@/api/queries";
import type { FileState, Run, RunFile } from "@/api/schema";
import { DataTable } from "@/parts/DataTable";
import { KeyedText } from "@/parts/KeyedText";
import { Paged } from "@/parts/Paged";
import { Pill, type Tone } from "@/parts/Pill";
import { formatBytes, formatCount, NOTHING, withVisibleControls } from "@/text/format";
import { t } from "@/text/language";
import { fileStateNames, words } from "@/text/names";

const tones: Record<FileState, Tone> = {
  listed: "plain",
  read: "busy",
  loaded: "good",
  skipped: "plain",
  failed: "bad",
  written: "good",
  removed: "plain",
};

/** A file stays `listed` until its load ends, and meanwhile tells how far it is. */
function FileStatePill({ file: { state, size, bytesDone, refusal }, run }: { file: RunFile; run: Run }) {
  if (refusal) {
    return <Pill tone="bad">{t("Refused", "已拒绝")}</Pill>;
  }
  if (state !== "listed" || typeof bytesDone !== "number" || run.state !== "running") {
    return <Pill tone={tones[state]}>{fileStateNames[state]}</Pill>;
  }
  const percent = size ? Math.floor((100 * bytesDone) / size) : 100;
  return (
    <Pill tone="busy">{percent < 100 ? t(`Reading, ${percent}%`, `读取中 ${percent}%`) : fileStateNames.read}</Pill>
  );
}

function DroppedLines({ name, text }: { name: string; text?: string | null }) {
  return (
    text && (
      <figure className="dropped-lines" aria-label={name}>
        <figcaption className="muted small">{name}</figcaption>
        <div className="mono verbatim">{text.split(/\r?\n/).map(withVisibleControls).join("\n")}</div>
      </figure>
    )
  );
}

/** A file of the target was not read, so it has no counts. */
const countOf = ({ state }: RunFile, count: number) =>
  state === "written" || state === "removed" ? NOTHING : formatCount(count);

const columnsOf = (run: Run): TableColumnsType<RunFile> => [
  {
    title: words.file,
    render: (file: RunFile) => (
      <>
        <div className="mono verbatim">{withVisibleControls(file.path)}</div>
        <div className="muted small verbatim">{file.note && <KeyedText text={file.note} />}</div>
        <DroppedLines name={t("Title and header, not loaded", "未加载的标题和表头")} text={file.headerText} />
        <DroppedLines name={t("Footer, not loaded", "未加载的表尾")} text={file.footerText} />
      </>
    ),
  },
  { title: words.state, render: (file: RunFile) => <FileStatePill file={file} run={run} /> },
  {
    title: words.size,
    align: "right",
    className: "nowrap",
    render: ({ size }: RunFile) => (typeof size === "number" ? formatBytes(size) : NOTHING),
  },
  { title: words.recordsRead, align: "right", render: (file: RunFile) => countOf(file, file.recordsRead) },
  { title: words.dirtyRecords, align: "right", render: (file: RunFile) => countOf(file, file.recordsDirty) },
];

export function RunFiles({ run }: { run: Run }) {
  return (
    <Paged query={useInfiniteQuery(runFiles(run.id))} emptyText={t("No file has been listed.", "尚未列出任何文件。")}>
      {(files) => <DataTable rows={files} rowKey="path" columns={columnsOf(run)} />}
    </Paged>
  );
}
