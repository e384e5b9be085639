import { useInfiniteQuery } from "@tanstack/react-query";
import { Card, type TableColumnsType } from "antd";

import { editableJob } from "@/api/editable";
import { jobHistory } from "@/api/queries";
import type { Job, JobChange } from "@/api/schema";
import { ChangeList } from "@/audit/ChangeList";
import { ActionButton } from "@/parts/ActionButton";
import { DataTable } from "@/parts/DataTable";
import { Moment } from "@/parts/Moment";
import { Paged } from "@/parts/Paged";
import { useHasRole } from "@/session/user";
import { t } from "@/text/language";
import { auditActionNames } from "@/text/names";

const question = {
  title: t("Go back to the job as it was before this change?", "将任务恢复到这次修改之前的版本？"),
  content: t(
    "Later changes are undone too. Passwords and keys stay as they are now.",
    "之后的修改也会一并撤销。密码和密钥保持不变。",
  ),
};

async function restore(job: Job) {
  const { replace } = await editableJob(job.name)();
  await replace(job);
}

const columns: TableColumnsType<JobChange> = [
  { title: t("Time", "时间"), render: ({ at }: JobChange) => <Moment at={at} /> },
  { title: t("Who", "操作人"), dataIndex: "user", className: "verbatim" },
  { title: t("Action", "操作"), render: ({ action }: JobChange) => auditActionNames[action] },
  { title: t("Changes", "变更"), width: "45%", render: ({ changes }: JobChange) => <ChangeList changes={changes} /> },
];

const restoreColumn = {
  align: "right" as const,
  render: ({ earlierJob }: JobChange) =>
    earlierJob && (
      <ActionButton size="small" confirm={question} action={() => restore(earlierJob)}>
        {t("Go back", "回退")}
      </ActionButton>
    ),
};

export function JobHistory({ name }: { name: string }) {
  const mayRestore = useHasRole("operator");
  return (
    <Card title={t("History", "变更历史")}>
      <Paged query={useInfiniteQuery(jobHistory(name))} emptyText={t("No change is on record.", "没有变更记录。")}>
        {(rows) => (
          <DataTable
            size="small"
            rows={rows}
            rowKey="id"
            columns={mayRestore ? [...columns, restoreColumn] : columns}
          />
        )}
      </Paged>
    </Card>
  );
}
