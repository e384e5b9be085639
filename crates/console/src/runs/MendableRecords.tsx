import { Flex, Input } from "antd";
import { useState } from "react";
import { Link, useNavigate } from "react-router";

import { api, bodyOf } from "@/api/client";
import type { DirtyRecord, MendedRecord, Run } from "@/api/schema";
import { ActionButton } from "@/parts/ActionButton";
import { Pill } from "@/parts/Pill";
import { paths } from "@/paths";
import { withVisibleControls } from "@/text/format";
import { t } from "@/text/language";

import { DirtyRecordsTable } from "./DirtyRecordsTable";

const hint = t(
  "Correct records here and replay them. After mending the job, replay them all as they are.",
  "可直接修正记录后重放；如已修正任务配置，可按原样全部重放。",
);
const question = {
  title: t("Replay all the dirty records as they are?", "按原样重放全部脏数据？"),
  content: t(
    "Those that the job now takes are added to the target, each once. The others stay dirty.",
    "任务现在能接受的记录将追加到目标，每条只写入一次；其余仍为脏数据。",
  ),
};

function Replayed({ raw, by }: { raw: string; by: string }) {
  return (
    <Flex vertical align="flex-start" gap={2}>
      <span className="mono verbatim muted">{withVisibleControls(raw)}</span>
      <Link to={paths.run(by)}>
        <Pill tone="good">{t("Replayed", "已重放")}</Pill>
      </Link>
    </Flex>
  );
}

/** The dirty records of a run that has succeeded, to be corrected in place. */
export function MendableRecords({ run, records }: { run: Run; records: DirtyRecord[] }) {
  const navigate = useNavigate();
  const [edits, setEdits] = useState<Partial<Record<number, string>>>({});
  const corrected = records.flatMap(({ file, line, raw, replayedBy }, position) =>
    replayedBy || (edits[position] ?? raw) === raw ? [] : [{ file, line, raw: edits[position] }],
  );

  async function replay(chosen?: MendedRecord[]) {
    const params = { path: { id: run.id } };
    const { id } = await bodyOf(api.POST("/api/v1/runs/{id}/replay", { params, body: { records: chosen } }));
    await navigate(paths.run(id));
  }
  function editorOf({ file, line, raw, truncated, replayedBy }: DirtyRecord, position: number) {
    if (replayedBy) {
      return <Replayed raw={raw} by={replayedBy} />;
    }
    const text = edits[position] ?? raw;
    const visible = withVisibleControls(text);
    return (
      <>
        <Input.TextArea
          className="mono"
          style={{ minWidth: 220 }}
          aria-label={t(`Line ${line} of ${file}`, `${file} 第 ${line} 行`)}
          spellCheck={false}
          autoSize={{ maxRows: 6 }}
          value={text}
          onChange={({ target }) => setEdits({ ...edits, [position]: target.value })}
        />
        {visible !== text && <div className="mono verbatim muted small">{visible}</div>}
        {truncated && <Pill tone="flawed">{t("Cut short: paste the whole record", "内容已截断，请粘贴完整记录")}</Pill>}
      </>
    );
  }
  const count = corrected.length;
  const isDone = records.length === run.recordsDirty && records.every(({ replayedBy }) => replayedBy);
  return (
    <>
      <DirtyRecordsTable records={records} renderText={editorOf} />
      {!isDone && (
        <Flex justify="space-between" align="center" gap={16} wrap>
          <span className="muted">{hint}</span>
          {count > 0 ? (
            <ActionButton type="primary" action={() => replay(corrected)}>
              {t(`Replay ${count} corrected`, `重放已修正的 ${count} 条`)}
            </ActionButton>
          ) : (
            <ActionButton confirm={question} action={() => replay()}>
              {t("Replay all", "全部重放")}
            </ActionButton>
          )}
        </Flex>
      )}
    </>
  );
}
