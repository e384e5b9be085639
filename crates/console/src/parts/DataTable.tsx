import { Table, type TableProps } from "antd";

import { cardRows } from "./cardRows";

interface Props<Row> extends Omit<TableProps<Row>, "dataSource" | "rowKey"> {
  rows: Row[];
  /** What a row stays known by while others come and go, so that its buttons and dialogs stay its own. */
  rowKey?: (keyof Row & string) | ((row: Row, position: number) => string);
  /** Without it, all rows show. */
  pageSize?: number;
}

/** The `rowKey` for rows that have no identity but their place, such as those of a preview. */
export const byPosition = (_: unknown, position: number) => String(position);

export function DataTable<Row extends object>({ rows, rowKey = byPosition, pageSize, ...table }: Props<Row>) {
  const keyOf = typeof rowKey === "function" ? rowKey : (row: Row) => String(row[rowKey]);
  return (
    <Table<Row>
      size="medium"
      scroll={{ x: true }}
      rowKey="rowKey"
      dataSource={rows.map((row, position) => ({ ...row, rowKey: keyOf(row, position) }))}
      pagination={pageSize ? { pageSize, hideOnSinglePage: true, showSizeChanger: false } : false}
      {...table}
      {...cardRows(table.columns)}
    />
  );
}
