import type { DataDates, OnHoliday } from "@/api/schema";
import { ChoiceField } from "@/forms/ChoiceField";
import { switchVariant } from "@/forms/draft";
import { NumberField } from "@/forms/NumberField";
import { calendarOf } from "@/jobs/job";
import { t } from "@/text/language";

import { useWizard } from "../context";
import { CalendarField } from "./CalendarField";

const offsetChoices = {
  days: t("A number of days away", "按天数偏移"),
  previousWorkingDay: t("The previous working day", "上一个工作日"),
};
const holidayChoices: Record<OnHoliday, string> = {
  skip: t("Is dropped", "不运行"),
  next: t("Moves to the next working day", "顺延到下一个工作日"),
  previous: t("Moves to the working day before", "提前到上一个工作日"),
};
const dateChoices: Record<DataDates, string> = {
  one: t("Its own data date", "仅当次的业务日期"),
  sinceLastRun: t("Every date since the last run", "上次运行以来的每一天"),
};

/** Which days the job runs on, and which days' data it loads. */
export function WorkingDayFields() {
  const { draft, job, set } = useWizard();
  const type = job.schedule?.type ?? "manual";
  const repeats = type !== "manual" && type !== "once";
  const offset = job.dataDateOffset === "previousWorkingDay" ? "previousWorkingDay" : "days";

  function chooseOffset(chosen: keyof typeof offsetChoices) {
    switchVariant(draft, "/dataDateOffset", { from: offset, to: chosen }, chosen === "days" ? undefined : chosen);
    if (type === "manual") {
      set("/schedule", { type });
    }
  }
  return (
    <>
      <ChoiceField
        at="/dataDateKind"
        label={t("The data date is", "业务日期的算法")}
        choices={offsetChoices}
        fallback={offset}
        onChoose={chooseOffset}
      />
      {offset === "days" && (
        <NumberField
          at="/dataDateOffset"
          placeholder={-1}
          suffix={t("days", "天")}
          hint={t("-1 loads yesterday's data.", "-1 即 T+1：今天加载昨天的数据。")}
        />
      )}
      {(repeats || (type === "manual" && offset !== "days")) && (
        <CalendarField at="/schedule/calendar" onEdit={(name) => name ?? set("/schedule/onHoliday", undefined)} />
      )}
      {repeats && calendarOf(job) && <ChoiceField at="/schedule/onHoliday" choices={holidayChoices} fallback="skip" />}
      {repeats && <ChoiceField at="/schedule/dataDates" choices={dateChoices} fallback="one" />}
    </>
  );
}
