import { createSearchParams, Link } from "react-router";

import type { Attention } from "@/api/schema";
import { paths } from "@/paths";
import { RunNote } from "@/runs/RunNote";
import { formatCount, formatList, withVisibleControls } from "@/text/format";
import { t } from "@/text/language";

function AllRunsLink({ item: { job, concern, runs } }: { item: Attention }) {
  const count = formatCount(runs);
  const state = { failed: "unresolved", late: "", waiting: concern, running: concern, queued: concern }[concern];
  return (
    <Link className="small" to={`${paths.runs}?${createSearchParams({ job, state }).toString()}`}>
      {concern === "failed"
        ? t(`${count} failures in all`, `共 ${count} 次失败`)
        : t(`${count} runs in all`, `共 ${count} 次运行`)}
    </Link>
  );
}

/** Why a job needs attention. */
export function AttentionNote({ item }: { item: Attention }) {
  const wasRetried = item.concern === "failed" && item.run.state !== "failed";
  return (
    <div>
      {wasRetried ? (
        <>
          <div>{t("It was retried, but its data has not landed", "已重试，但数据仍未写入")}</div>
          <div className="muted small verbatim">{formatList(item.unlandedFiles.map(withVisibleControls))}</div>
        </>
      ) : (
        <RunNote run={item.run} />
      )}
      {item.runs > 1 && <AllRunsLink item={item} />}
    </div>
  );
}
