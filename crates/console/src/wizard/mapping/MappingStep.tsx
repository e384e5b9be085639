import { Alert, Card, Radio } from "antd";

import type { MappingRule } from "@/api/schema";
import { optionsOf } from "@/forms/ChoiceField";
import { Field } from "@/forms/Field";
import { Failure } from "@/parts/Failure";
import { formatList } from "@/text/format";
import { t } from "@/text/language";

import { useWizard } from "../context";
import { useColumnNames, useTables } from "../queries";
import { leftOut, mappingOf, pairsByRule } from "./pairs";
import { PairsEditor } from "./PairsEditor";
import { PairsTable } from "./PairsTable";
import { TemplateButtons } from "./TemplateButtons";

const ways = optionsOf({
  byName: t("By name", "同名映射"),
  byPosition: t("By position", "同行映射"),
  byHand: t("By hand", "手动映射"),
});

const strandedText = t(
  "Some columns have no place in the table, so a run would fail. Map by hand to place them or leave them out.",
  "部分字段在目标表中没有对应字段，运行将会失败。请改用手动映射，为其指定目标或将其舍弃。",
);

export function MappingStep() {
  const { job, set } = useWizard();
  const { names: sources, error } = useColumnNames();
  const table = useTables().chosen;
  const targets = table?.columns.map(({ name }) => name);
  const mapping = mappingOf(job);
  const isByHand = Array.isArray(mapping);
  const pairs = isByHand ? mapping : pairsByRule(mapping, sources, targets);
  const [dropped, unfilled] = [leftOut(sources, pairs, "from"), leftOut(targets ?? [], pairs, "to")];

  const template = [
    ...pairs,
    ...dropped.map((from) => ({ from, to: "" })),
    ...unfilled.map((to) => ({ from: "", to })),
  ];
  const hint = table
    ? undefined
    : t(
        "The target is new, so it takes these names. Map by hand to change them.",
        "目标尚不存在，将沿用这些字段名。如需改名，请使用手动映射。",
      );
  return (
    <Card title={t("Which column goes where", "字段对应关系")}>
      <div className="form-problems">{error && <Failure error={error} />}</div>
      <Field at="/mapping" hint={!isByHand && hint} shallow>
        {({ input }) => (
          <Radio.Group
            {...input}
            optionType="button"
            options={ways}
            value={isByHand ? "byHand" : mapping}
            onChange={({ target }) => {
              const way = target.value as MappingRule | "byHand";
              set("/mapping", way === "byHand" ? pairs : way);
            }}
          />
        )}
      </Field>
      <div className="stack">
        {!isByHand && pairs.some(({ to }) => !to) && <Alert type="warning" showIcon title={strandedText} />}
        {isByHand ? (
          <PairsEditor pairs={pairs} sources={sources} targets={targets} />
        ) : (
          <PairsTable pairs={pairs} table={table} />
        )}
        {dropped.length > 0 && (
          <span className="muted">{t("Not loaded: ", "不加载的字段：") + formatList(dropped)}</span>
        )}
        {unfilled.length > 0 && (
          <span className="muted">
            {t("Left to their defaults: ", "使用默认值的目标字段：") + formatList(unfilled)}
          </span>
        )}
        <TemplateButtons template={template} onRead={(read) => set("/mapping", read)} />
      </div>
    </Card>
  );
}
