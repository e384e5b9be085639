import { Card, Radio } from "antd";
import { use } from "react";

import type { MappingRule } from "@/api/schema";
import { optionsOf } from "@/forms/ChoiceField";
import { switchVariant } from "@/forms/draft";
import { FormContext } from "@/forms/DraftForm";
import { Field } from "@/forms/Field";
import { Failure } from "@/parts/Failure";
import { formatList } from "@/text/format";
import { t } from "@/text/language";

import { useWizard } from "../context";
import { useColumnNames, usePreview } from "../queries";
import { TableWarnings } from "../writer/TableWarnings";
import { misfits } from "./misfits";
import { leftOut, mappingOf, pairsOf } from "./pairs";
import { PairsEditor } from "./PairsEditor";
import { PairsTable } from "./PairsTable";
import { TemplateButtons } from "./TemplateButtons";
import { TypeNotes } from "./TypeNotes";

const ways = optionsOf({
  byName: t("By name", "同名映射"),
  byPosition: t("By position", "同行映射"),
  byHand: t("By hand", "手动映射"),
});

const newTargetText = t(
  "The target is new, so it takes these names. Map by hand to change them.",
  "目标尚不存在，将沿用这些字段名。如需改名，请使用手动映射。",
);

export function MappingStep() {
  const { draft, job, set, table } = useWizard();
  const form = use(FormContext);
  const { names: sources, error } = useColumnNames();
  const preview = usePreview().query.data;
  const targets = table.columns?.map(({ name }) => name);
  const mapping = mappingOf(job);
  const isByHand = Array.isArray(mapping);
  const pairs = pairsOf(job, sources, table.columns);
  const dropped = leftOut(sources, pairs, "from");
  const unfilled = leftOut(targets ?? [], pairs, "to");
  const defaulted = unfilled.filter((name) => !table.columns?.find((column) => column.name === name)?.required);
  const isNew = table.state === "missing" || "path" in job.writer;

  const template = [
    ...pairs,
    ...dropped.map((from) => ({ from, to: "" })),
    ...unfilled.map((to) => ({ from: "", to })),
  ];
  function chooseWay(way: MappingRule | "byHand") {
    switchVariant(draft, "/mapping", { from: isByHand ? "byHand" : mapping, to: way }, way === "byHand" ? pairs : way);
  }
  return (
    <FormContext value={{ ...form, notes: misfits(job, sources, table.columns) }}>
      <Card title={t("Which column goes where", "字段对应关系")}>
        <div className="form-problems">
          {error && <Failure error={error} />}
          <TableWarnings />
          <TypeNotes pairs={pairs} />
        </div>
        <Field at="/mapping" hint={!isByHand && isNew && newTargetText} shallow>
          {({ input }) => (
            <Radio.Group
              {...input}
              optionType="button"
              options={ways}
              value={isByHand ? "byHand" : mapping}
              onChange={({ target }) => chooseWay(target.value as MappingRule | "byHand")}
            />
          )}
        </Field>
        <div className="stack">
          {isByHand ? (
            <PairsEditor pairs={pairs} sources={sources} targets={targets} preview={preview} />
          ) : (
            <PairsTable pairs={pairs} preview={preview} />
          )}
          {dropped.length > 0 && (
            <span className="muted">{t("Not loaded: ", "不加载的字段：") + formatList(dropped)}</span>
          )}
          {defaulted.length > 0 && (
            <span className="muted">
              {t("Left to their defaults: ", "使用默认值的目标字段：") + formatList(defaulted)}
            </span>
          )}
          <TemplateButtons template={template} onRead={(read) => set("/mapping", read)} />
        </div>
      </Card>
    </FormContext>
  );
}
