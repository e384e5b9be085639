import type { Preview } from "@/api/schema";
import { isQuery } from "@/jobs/job";
import { DataTable } from "@/parts/DataTable";
import { formatCount, withVisibleControls } from "@/text/format";
import { t } from "@/text/language";
import { columnTypeNames } from "@/text/names";

import { useWizard } from "../context";

interface Row {
  values: (string | null)[];
}

function cell(value: string | null | undefined) {
  return typeof value === "string" ? (
    <span title={value}>{withVisibleControls(value)}</span>
  ) : (
    <i className="muted">{t("null", "空值")}</i>
  );
}

export function PreviewRows({ preview, isBusy }: { preview: Preview; isBusy: boolean }) {
  const readsFiles = !isQuery(useWizard().job.reader);
  const columns = preview.columns.map(({ name, type }, index) => ({
    title: (
      <>
        {name}{" "}
        <span className="muted small" style={{ fontWeight: 400 }}>
          {columnTypeNames[type]}
        </span>
      </>
    ),
    render: ({ values }: Row) => cell(values[index]),
  }));
  const [first, ...others] = preview.files;
  const count = formatCount(others.length);
  return (
    <div className="preview" aria-busy={isBusy}>
      {readsFiles && (
        <div className="muted small verbatim" style={{ marginBottom: 8 }}>
          {first ?? t("No file matches.", "没有匹配的文件。")}
          {others.length > 0 && t(` and ${count} more`, ` 及另外 ${count} 个文件`)}
        </div>
      )}
      <DataTable<Row> size="small" rows={preview.rows.map((values) => ({ values }))} columns={columns} pageSize={6} />
    </div>
  );
}
