import { isNil, omitBy } from "es-toolkit";

import type { Expect } from "@/api/schema";
import { ChoiceField } from "@/forms/ChoiceField";
import { NumberField } from "@/forms/NumberField";
import { TextField } from "@/forms/TextField";
import { TimeField } from "@/forms/TimeField";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { useWizard } from "../context";
import { CalendarField } from "./CalendarField";

const kinds = {
  none: t("At no set time", "不作要求"),
  by: t("Each day, by a time", "每天在指定时间前"),
  every: t("At intervals", "按固定间隔"),
};

export function ExpectFields() {
  const { job, set } = useWizard();
  const expect = job.expect ?? {};
  const kind = isNil(expect.by) ? (isNil(expect.every) ? "none" : "every") : "by";

  // An `expect` with no key would be refused.
  function replace(keys: Expect) {
    const given = omitBy(keys, isNil);
    set("/expect", Object.keys(given).length > 0 ? given : undefined);
  }
  function choose(chosen: keyof typeof kinds) {
    replace({
      ...{ none: {}, by: { by: "09:00" }, every: { every: "4h" } }[chosen],
      volumeWithin: expect.volumeWithin,
    });
    // A deadline is of little use if nobody hears of a miss.
    const [rule] = job.alerts ?? [];
    if (kind === "none" && rule && !job.alerts?.some(({ on }) => on.includes("noDelivery"))) {
      set("/alerts/0/on", [...rule.on, "noDelivery"]);
    }
  }
  return (
    <div className="fields">
      <ChoiceField
        at="/expectKind"
        label={t("Deliveries are due", "送达要求")}
        choices={kinds}
        fallback={kind}
        onChoose={choose}
      />
      {kind === "by" && (
        <>
          <TimeField at="/expect/by" />
          <NumberField at="/expect/files" placeholder={1} />
          <CalendarField at="/expect/calendar" />
        </>
      )}
      {kind === "every" && <TextField at="/expect/every" required />}
      <NumberField
        at="/expect/volumeWithin"
        placeholder={words.noLimit}
        unit={0.01}
        suffix="%"
        hint={t("From the median of the last ten.", "与最近十次的中位数相比。")}
        onEdit={(share) => replace({ ...expect, volumeWithin: share as number | undefined })}
      />
    </div>
  );
}
