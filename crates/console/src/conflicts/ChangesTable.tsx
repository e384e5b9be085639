import type { TableColumnsType } from "antd";
import { isEqual } from "es-toolkit";

import { valueAt } from "@/forms/draft";
import { DataTable } from "@/parts/DataTable";
import { Pill } from "@/parts/Pill";
import { NOTHING } from "@/text/format";
import { labelAt } from "@/text/labels";
import { t } from "@/text/language";

interface Props {
  pointers: string[];
  base: unknown;
  theirs: unknown;
  merged: unknown;
}

interface Row {
  pointer: string;
}

function shown(document: unknown, pointer: string) {
  const value = valueAt(document, pointer) ?? NOTHING;
  return <span className="verbatim">{typeof value === "string" ? value : JSON.stringify(value)}</span>;
}

/** What someone else has changed, and what saving would make of it. */
export function ChangesTable({ pointers, base, theirs, merged }: Props) {
  const outcome = ({ pointer }: Row) =>
    isEqual(valueAt(merged, pointer), valueAt(theirs, pointer)) ? (
      <Pill tone="good">{t("Theirs stays", "保留对方的修改")}</Pill>
    ) : (
      <>
        <Pill tone="bad">{t("Yours replaces it", "被你的修改覆盖")}</Pill> {shown(merged, pointer)}
      </>
    );
  const columns: TableColumnsType<Row> = [
    { title: t("Setting", "配置项"), render: ({ pointer }: Row) => labelAt(pointer) ?? <code>{pointer}</code> },
    { title: t("Was", "原值"), render: ({ pointer }: Row) => shown(base, pointer) },
    { title: t("They saved", "对方保存的值"), render: ({ pointer }: Row) => shown(theirs, pointer) },
    { title: t("If you save", "保存后"), render: outcome },
  ];
  return <DataTable size="small" rows={pointers.map((pointer) => ({ pointer }))} rowKey="pointer" columns={columns} />;
}
