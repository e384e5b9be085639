import { isNotNil, uniq } from "es-toolkit";

import type { Preview } from "@/api/schema";
import { formatList, withVisibleControls } from "@/text/format";

import { isSameName } from "./file/columns";

const SHOWN = 3;

/** A few of a column's values, which tell `c3` from `c4`. */
export function SampleValues({ preview, name }: { preview?: Preview; name: string }) {
  const position = preview?.columns.findIndex((column) => isSameName(column.name, name)) ?? -1;
  const values = uniq(preview?.rows.map((row) => row[position]).filter(isNotNil) ?? []).filter(Boolean);
  const text = formatList(values.slice(0, SHOWN).map(withVisibleControls));
  return (
    <div className="sample-values muted small" title={text}>
      {text}
    </div>
  );
}
