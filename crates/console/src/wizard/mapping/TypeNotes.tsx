import { Alert, Button } from "antd";

import type { MappingPair } from "@/api/schema";
import { formatList } from "@/text/format";
import { t } from "@/text/language";

import { useWizard } from "../context";
import { isNumber, isSameName, listedColumns, nameOf, withType } from "../file/columns";

/** Warns of numbers that go to text columns. Only those that the user has typed are left: guesses follow the table. */
export function TypeNotes({ pairs }: { pairs: MappingPair[] }) {
  const { job, set, table } = useWizard();
  const isText = (to: string) => table.columns?.some(({ name, type }) => type === "string" && isSameName(name, to));
  const atRisk = listedColumns(job.reader)
    .map((column, position) => ({ column, position, name: nameOf(column, position) }))
    .filter(
      ({ column, name }) => isNumber(column.type) && pairs.some(({ from, to }) => isSameName(from, name) && isText(to)),
    );
  if (atRisk.length === 0) {
    return null;
  }
  function readAsText() {
    for (const { column, position } of atRisk) {
      set(`/reader/column/${position}`, withType(column, "string"));
    }
  }
  const list = formatList(atRisk.map(({ name }) => name));
  return (
    <Alert
      type="warning"
      showIcon
      title={t(
        `Read as a number but stored as text, so 007 would land as 7: ${list}`,
        `以下字段按数字读取却写入文本字段，007 会变成 7：${list}`,
      )}
      action={
        <Button size="small" onClick={readAsText}>
          {t("Read as text", "改为按文本读取")}
        </Button>
      }
    />
  );
}
