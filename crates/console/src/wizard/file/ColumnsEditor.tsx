import { App, Button, type TableColumnsType } from "antd";
import { isNotNil } from "es-toolkit";
import { use, useState } from "react";

import type { Column, Preview } from "@/api/schema";
import { isWithin } from "@/forms/draft";
import { FormContext } from "@/forms/DraftForm";
import { ListField } from "@/forms/ListField";
import { Blank } from "@/parts/Blank";
import { labelAt } from "@/text/labels";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { useWizard } from "../context";
import { mappingOf } from "../mapping/pairs";
import { type Row, RowsEditor } from "../RowsEditor";
import { SampleValues } from "../SampleValues";
import { ColumnDetails, ColumnName, ColumnOrigin, ColumnTypeField, DETAIL_KEYS, originTitle } from "./ColumnFields";
import { listedColumns, nameOf } from "./columns";
import { namesFields } from "./formats";
import { setLayout, withAddedColumn, withoutColumn } from "./layout";

const AT = "/reader/column";

const movedUpText = t(
  "The table's columns are not known yet, so the columns after this one move up. Check the mapping.",
  "尚未取得目标表的字段，其后的字段将依次前移，请核对字段映射。",
);

export function ColumnsEditor({ preview }: { preview?: Preview }) {
  const { draft, job, set, table } = useWizard();
  const { message } = App.useApp();
  const { notes } = use(FormContext);
  const [unfolded, setUnfolded] = useState<Partial<Record<string, boolean>>>({});
  const listed = listedColumns(job.reader);
  if (listed.length === 0) {
    const found = preview?.columns.map(({ name }, index) => (namesFields(job.reader) ? { name } : { index }));
    return (
      <Blank text={t("Every field is read as text.", "所有字段都按文本读取。")}>
        <Button disabled={!found?.length} onClick={() => set(AT, found)}>
          {t("Choose columns and types", "设置字段与类型")}
        </Button>
      </Blank>
    );
  }

  const columns: TableColumnsType<Row<Column>> = [
    {
      title: words.name,
      width: "24%",
      render: (row: Row<Column>) => (
        <>
          <ColumnName {...row} />
          <SampleValues preview={preview} name={nameOf(row.item, row.position)} />
        </>
      ),
    },
    { title: words.type, width: "16%", render: (row: Row<Column>) => <ColumnTypeField {...row} /> },
    { title: originTitle, width: "34%", render: (row: Row<Column>) => <ColumnOrigin {...row} /> },
    {
      title: labelAt(`${AT}/*/format`),
      render: ({ at, item }: Row<Column>) =>
        item.type === "date" && (
          <ListField at={`${at}/format`} bare placeholder={t("Any, year first", "自动（年份在前）")} />
        ),
    },
  ];

  function isUnfolded(column: Column, position: number): boolean {
    const isAbout = (key: string) =>
      [...draft.violations, ...notes].some(({ pointer }) => isWithin(pointer, `${AT}/${position}/${key}`));
    return (
      DETAIL_KEYS.some(isAbout) ||
      (unfolded[nameOf(column, position)] ?? DETAIL_KEYS.some((key) => isNotNil(column[key])))
    );
  }
  const targets = table.columns?.map(({ name }) => name);
  function remove(position: number) {
    setLayout(set, withoutColumn(job, position, targets));
    if (["asking", "unknown"].includes(table.state) && mappingOf(job) === "byPosition") {
      void message.warning(movedUpText, 8);
    }
  }
  return (
    <div className="columns-editor">
      <RowsEditor
        at={AT}
        items={listed}
        columns={columns}
        addText={t("Add a column", "添加字段")}
        onAdd={() => setLayout(set, withAddedColumn(job))}
        onRemove={remove}
        expandable={{
          expandedRowKeys: listed.flatMap((column, position) => (isUnfolded(column, position) ? [position] : [])),
          expandedRowRender: (row) => <ColumnDetails {...row} />,
          onExpand: (isOpen, { item, position }) => setUnfolded({ ...unfolded, [nameOf(item, position)]: isOpen }),
        }}
      />
    </div>
  );
}
