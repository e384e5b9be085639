import { CloseOutlined, PlusOutlined } from "@ant-design/icons";
import { Button, Table, type TableColumnsType, type TableProps } from "antd";
import { useState } from "react";

import { useEnclosingDraft } from "@/forms/draft";
import { words } from "@/text/names";

const PAGE_SIZE = 20;

export interface Row<Item> {
  item: Item;
  position: number;
  /** The item's JSON pointer. */
  at: string;
}

interface Props<Item> extends Pick<TableProps<Row<Item>>, "expandable"> {
  at: string;
  items: Item[];
  columns: TableColumnsType<Row<Item>>;
  addText: string;
  onAdd: () => void;
  onRemove: (position: number) => void;
}

const pageOf = (position: number): number => Math.floor(position / PAGE_SIZE) + 1;

/** A list in a draft, a row to an item. It turns to the page of a row that is added or refused. */
export function RowsEditor<Item>({ at, items, columns, addText, onAdd, onRemove, expandable }: Props<Item>) {
  const { violations, refusals } = useEnclosingDraft();
  const [turned, setTurned] = useState<{ page: number; refusals?: number }>({ page: 1 });
  const refused = violations.find(({ pointer }) => pointer.startsWith(`${at}/`))?.pointer.slice(`${at}/`.length);
  if (turned.refusals !== refusals) {
    setTurned({ page: refused ? pageOf(Number.parseInt(refused)) : turned.page, refusals });
  }
  const turnTo = (page: number) => setTurned({ page, refusals });

  const remover = {
    width: 48,
    render: ({ position }: Row<Item>) => (
      <Button type="text" icon={<CloseOutlined />} aria-label={words.remove} onClick={() => onRemove(position)} />
    ),
  };
  function add() {
    onAdd();
    turnTo(pageOf(items.length));
  }
  return (
    <div className="stack">
      <Table<Row<Item>>
        size="small"
        scroll={{ x: true }}
        rowKey="position"
        dataSource={items.map((item, position) => ({ item, position, at: `${at}/${position}` }))}
        columns={[...columns, remover]}
        expandable={expandable}
        pagination={{
          current: turned.page,
          pageSize: PAGE_SIZE,
          hideOnSinglePage: true,
          showSizeChanger: false,
          onChange: turnTo,
        }}
      />
      <div>
        <Button icon={<PlusOutlined aria-hidden />} onClick={add}>
          {addText}
        </Button>
      </div>
    </div>
  );
}
