import type { TableColumnsType } from "antd";
import type { HTMLAttributes } from "react";

import "./cardRows.css";

/**
 * A table's props for showing each row as a card on a phone, with the columns' titles as labels. A grid of a file's
 * records, whose titles are more than text, scrolls sideways instead.
 */
export function cardRows<Row>(columns: TableColumnsType<Row> = []) {
  if (columns.some(({ title }) => typeof title === "object")) {
    return { columns };
  }
  const labelled = columns.map((column) => ({
    ...column,
    onCell: () => ({ "data-label": column.title }) as HTMLAttributes<HTMLElement>,
  }));
  return { className: "card-rows", columns: labelled };
}
