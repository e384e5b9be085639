import { ArrowRightOutlined } from "@ant-design/icons";

import type { MappingPair, Preview } from "@/api/schema";
import { DataTable } from "@/parts/DataTable";
import { Pill } from "@/parts/Pill";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { useWizard } from "../context";
import { SampleValues } from "../SampleValues";

export const arrowColumn = { width: 48, render: () => <ArrowRightOutlined className="muted" aria-hidden /> };

export function PairsTable({ pairs, preview }: { pairs: MappingPair[]; preview?: Preview }) {
  const { table } = useWizard();
  const originOf = ({ from }: MappingPair) => (
    <>
      {from}
      <SampleValues preview={preview} name={from} />
    </>
  );
  function placeOf({ to }: MappingPair) {
    if (table.state === "asking" || table.state === "unknown") {
      return <span className="muted">{t("Not known yet", "尚未确定")}</span>;
    }
    return to ? (
      <>
        {to} <span className="muted small">{table.columns?.find(({ name }) => name === to)?.sqlType}</span>
      </>
    ) : (
      <Pill tone="bad">{t("No place", "无对应字段")}</Pill>
    );
  }
  const columns = [
    { title: words.sourceColumn, width: "40%", render: originOf },
    arrowColumn,
    { title: words.targetColumn, render: placeOf },
  ];
  return <DataTable size="small" rowKey="from" rows={pairs} columns={columns} pageSize={20} />;
}
