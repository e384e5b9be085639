import { Alert, Button } from "antd";

import { t } from "@/text/language";

import { useWizard } from "../context";

/** Says when the table could not be looked at, and when the job would erase rows that it didn't write. */
export function TableWarnings() {
  const { job, table } = useWizard();
  if (!("table" in job.writer)) {
    return null;
  }
  const name = job.writer.table;
  const mayHaveRows = table.state === "present" || table.state === "unknown";
  return (
    <>
      {table.error && (
        <Alert
          type="warning"
          showIcon
          title={t(
            `The database did not say whether ${name} exists, so it may, and the mapping is unchecked.`,
            `未能从数据库确认 ${name} 是否存在。该表可能已存在，字段映射也未经核对。`,
          )}
          description={<span className="verbatim">{table.error.message}</span>}
          action={
            <Button size="small" onClick={() => table.askAgain()}>
              {t("Try again", "重试")}
            </Button>
          }
        />
      )}
      {mayHaveRows && job.writer.writeMode === "overwrite" && (
        <Alert
          type="warning"
          showIcon
          title={t(
            `Every run deletes all the rows of ${name}, also those that are in it now.`,
            `每次运行都会删除 ${name} 中的全部数据，包括现有数据。`,
          )}
        />
      )}
    </>
  );
}
