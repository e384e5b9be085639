import { DownloadOutlined } from "@ant-design/icons";
import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { Alert, Button, Flex } from "antd";

import { api, bodyOf, runUrl } from "@/api/client";
import { dirtyRecords, runPartsKey } from "@/api/queries";
import type { Run } from "@/api/schema";
import { Blank } from "@/parts/Blank";
import { Paged } from "@/parts/Paged";
import { useHasRole } from "@/session/user";
import { formatCount } from "@/text/format";
import { t } from "@/text/language";

import { DirtyRecordsTable } from "./DirtyRecordsTable";
import { MendableRecords } from "./MendableRecords";

const stoppedText = t(
  "Reading stopped early, so the rest of the files may hold more dirty records.",
  "读取已提前停止，文件的其余部分可能还有脏数据。",
);

function Omissions({ run }: { run: Run }) {
  const { data } = useQuery({
    queryKey: [...runPartsKey(run.id), "dirtySummary"],
    queryFn: () =>
      bodyOf(api.GET("/api/v1/runs/{id}/dirty-records", { params: { path: { id: run.id }, query: { limit: 1 } } })),
  });
  if (typeof data !== "object") {
    return null;
  }
  const kept = formatCount(data.kept);
  const all = formatCount(run.recordsDirty);
  const cutText = t(
    `Only the first ${kept} of ${all} dirty records are kept, here and in the download.`,
    `共 ${all} 条脏数据，此处和下载的文件中仅保留前 ${kept} 条。`,
  );
  return (
    <>
      {data.kept < run.recordsDirty && <Alert type="warning" showIcon title={cutText} />}
      {data.stoppedEarly && <Alert type="warning" showIcon title={stoppedText} />}
    </>
  );
}

export function RunDirtyRecords({ run }: { run: Run }) {
  const maySee = useHasRole("operator");
  const query = useInfiniteQuery({ ...dirtyRecords(run.id), enabled: maySee });
  if (!maySee) {
    return (
      <Blank text={t("Dirty records hold data, which viewers can't see.", "脏数据包含业务数据，只读用户无权查看。")} />
    );
  }
  const emptyText =
    run.recordsDirty > 0
      ? t("None of the dirty records is stored.", "脏数据尚未保存。")
      : t("No record was set aside.", "没有脏数据。");
  return (
    <Paged query={query} emptyText={emptyText}>
      {(records) => (
        <>
          <Omissions run={run} />
          <Flex justify="space-between" align="center" gap={16} wrap>
            <span className="muted">{t("This run did not load these records.", "本次运行未写入以下记录。")}</span>
            <Button
              icon={<DownloadOutlined aria-hidden />}
              href={runUrl(run.id, "dirty-records", { format: "csv" })}
              download
            >
              {t("Download as CSV", "下载 CSV")}
            </Button>
          </Flex>
          {run.state === "succeeded" && !run.replayOf && !run.jobDeleted ? (
            <MendableRecords key={run.id} run={run} records={records} />
          ) : (
            <DirtyRecordsTable records={records} />
          )}
        </>
      )}
    </Paged>
  );
}
