import type { MappingPair, Preview } from "@/api/schema";
import { ChoiceField, namedAsTheyAre } from "@/forms/ChoiceField";
import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { useWizard } from "../context";
import { type Row, RowsEditor } from "../RowsEditor";
import { SampleValues } from "../SampleValues";
import { leftOut } from "./pairs";
import { arrowColumn } from "./PairsTable";

interface Props {
  pairs: MappingPair[];
  sources: string[];
  /** Absent for a target that is yet to be made, whose columns may have any names. */
  targets?: string[];
  preview?: Preview;
}

export function PairsEditor({ pairs, sources, targets, preview }: Props) {
  const { set } = useWizard();
  function nameField(at: string, label: string, names?: string[]) {
    return names?.length ? (
      <ChoiceField at={at} label={label} bare choices={namedAsTheyAre(names)} />
    ) : (
      <TextField at={at} label={label} bare required />
    );
  }
  function add() {
    const [from = ""] = leftOut(sources, pairs, "from");
    const [to = ""] = targets ? leftOut(targets, pairs, "to") : [from];
    set("/mapping", [...pairs, { from, to }]);
  }
  const columns = [
    {
      title: words.sourceColumn,
      width: "40%",
      render: ({ at, item }: Row<MappingPair>) => (
        <>
          {nameField(`${at}/from`, words.sourceColumn, sources)}
          <SampleValues preview={preview} name={item.from} />
        </>
      ),
    },
    arrowColumn,
    {
      title: words.targetColumn,
      render: ({ at }: Row<MappingPair>) => nameField(`${at}/to`, words.targetColumn, targets),
    },
  ];
  return (
    <RowsEditor
      at="/mapping"
      items={pairs}
      columns={columns}
      addText={t("Add a pair", "添加映射")}
      onAdd={add}
      onRemove={(position) => set("/mapping", pairs.toSpliced(position, 1))}
    />
  );
}
