import { CloseOutlined, PlusOutlined } from "@ant-design/icons";
import { Button } from "antd";
import { isNotNil } from "es-toolkit";

import type { CountSource, Reconcile } from "@/api/schema";
import { ChoiceField } from "@/forms/ChoiceField";
import { FlagField } from "@/forms/FlagField";
import { More } from "@/forms/More";
import { NumberField } from "@/forms/NumberField";
import { SuggestField } from "@/forms/SuggestField";
import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { useWizard } from "../context";
import { useColumnNames } from "../queries";

const AT = "/reader/reconcile";
const unchecked = { none: t("Not checked", "不核对") };

const places: Record<CountSource, string> = {
  header: t("The top of each file", "每个文件的开头"),
  footer: t("The end of each file", "每个文件的末尾"),
  marker: t("The success marker", "完成标识文件"),
};

export const checksums = {
  ...unchecked,
  md5: t("<file>.md5", "<文件名>.md5"),
  sha256: t("<file>.sha256", "<文件名>.sha256"),
};

const patternHint = t("A regular expression. Its first group is the figure.", "正则表达式，第一个括号内即为该数字。");

/** Where the sender states a figure. */
function StatedFields({ at, from, example }: { at: string; from: CountSource; example: string }) {
  return (
    <>
      <TextField at={`${at}/pattern`} placeholder={example} hint={patternHint} required mono />
      {from === "marker" && <FlagField at={`${at}/sum`} />}
    </>
  );
}

export function ReconcileFields() {
  const { draft, job, set } = useWizard();
  const { names } = useColumnNames();
  const reconcile = job.reader.reconcile ?? {};
  const totals = reconcile.totals ?? [];
  const count = reconcile.recordCount;

  // A `reconcile` that checks nothing would be refused.
  function setCheck(key: keyof Reconcile, value: unknown) {
    const checksNothing = !Object.values({ ...reconcile, [key]: value })
      .flat()
      .some(isNotNil);
    set(checksNothing ? AT : `${AT}/${key}`, checksNothing ? undefined : value);
  }
  const withPlace = (stated: { sum?: boolean }, from: CountSource) => ({
    ...stated,
    from,
    sum: from === "marker" ? stated.sum : undefined,
  });
  function chooseCountPlace(from: CountSource | "none") {
    const latest = count ?? (draft.aside.recordCount as typeof count) ?? { pattern: "", sum: undefined };
    draft.setAside("recordCount", latest);
    setCheck("recordCount", from === "none" ? undefined : withPlace(latest, from));
  }
  return (
    <More title={t("Checks against the sender's figures", "与发送方对账")}>
      <ChoiceField
        at={`${AT}/checksum`}
        choices={checksums}
        fallback="none"
        onChoose={(kind) => setCheck("checksum", kind === "none" ? undefined : kind)}
      />
      <ChoiceField
        at={`${AT}/recordCount/from`}
        choices={{ ...unchecked, ...places }}
        fallback="none"
        onChoose={chooseCountPlace}
      />
      {count && <StatedFields at={`${AT}/recordCount`} from={count.from} example="COUNT,(\d+)" />}
      {totals.map((total, index) => {
        const at = `${AT}/totals/${index}`;
        return (
          <div key={index} className="list-item wide">
            <div className="fields">
              <SuggestField at={`${at}/column`} suggestions={names} required />
              <ChoiceField at={`${at}/from`} choices={places} onChoose={(from) => set(at, withPlace(total, from))} />
              <NumberField
                at={`${at}/scale`}
                placeholder={0}
                hint={t("With 2, a stated 12345 is 123.45.", "填 2 时，12345 表示 123.45。")}
              />
              <StatedFields at={at} from={total.from} example="TOTAL,([\d.]+)" />
            </div>
            <Button
              type="text"
              icon={<CloseOutlined />}
              aria-label={words.remove}
              onClick={() => setCheck("totals", totals.toSpliced(index, 1))}
            />
          </div>
        );
      })}
      <div className="wide">
        <Button
          icon={<PlusOutlined aria-hidden />}
          onClick={() => setCheck("totals", [...totals, { column: "", from: "footer", pattern: "" }])}
        >
          {t("Check a column's total", "添加合计核对")}
        </Button>
      </div>
    </More>
  );
}
