import type { TableColumnsType } from "antd";
import type { ReactNode } from "react";

import type { DirtyRecord } from "@/api/schema";
import { byPosition, DataTable } from "@/parts/DataTable";
import { KeyedText } from "@/parts/KeyedText";
import { withVisibleControls } from "@/text/format";
import { t } from "@/text/language";
import { words } from "@/text/names";

const asText = (text: string) => <span className="mono verbatim">{withVisibleControls(text)}</span>;

/** Without the file's name, which has a column of its own. */
function reasonOf({ file, reason }: DirtyRecord): string {
  return reason.startsWith(`${file}: `) ? reason.slice(`${file}: `.length) : reason;
}

const columns: TableColumnsType<DirtyRecord> = [
  { title: words.file, dataIndex: "file", width: "22%", render: asText },
  { title: t("Line", "行号"), dataIndex: "line", align: "right" },
  { title: t("Column", "字段"), dataIndex: "column", className: "nowrap" },
  {
    title: t("Reason", "原因"),
    width: "38%",
    className: "verbatim",
    render: (record: DirtyRecord) => <KeyedText text={reasonOf(record)} />,
  },
];

interface Props {
  records: DirtyRecord[];
  pageSize?: number;
  /** Stands in place of a record's text. */
  renderText?: (record: DirtyRecord, position: number) => ReactNode;
}

export function DirtyRecordsTable({ records, pageSize, renderText = ({ raw }) => asText(raw) }: Props) {
  const text = {
    title: t("Record", "原始内容"),
    width: "28%",
    render: (record: DirtyRecord, _: unknown, position: number) => renderText(record, position),
  };
  return <DataTable size="small" rows={records} rowKey={byPosition} columns={[...columns, text]} pageSize={pageSize} />;
}
