import { Table, type TableProps } from "antd";

import { cardRows } from "./cardRows";

interface Props<Row> extends Omit<TableProps<Row>, "dataSource"> {
  rows: Row[];
  /** Without it, all rows show. */
  pageSize?: number;
}

/** Rows are told apart by their position, unless `rowKey` says otherwise. */
export function DataTable<Row extends object>({ rows, pageSize, ...table }: Props<Row>) {
  return (
    <Table<Row>
      size="medium"
      scroll={{ x: true }}
      dataSource={rows.map((row, key) => ({ ...row, key }))}
      pagination={pageSize ? { pageSize, hideOnSinglePage: true, showSizeChanger: false } : false}
      {...table}
      {...cardRows(table.columns)}
    />
  );
}
