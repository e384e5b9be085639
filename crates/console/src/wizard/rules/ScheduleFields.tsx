import dayjs from "dayjs";
import { range } from "es-toolkit";

import type { Missed, Schedule } from "@/api/schema";
import { ChoiceField, namedAsTheyAre, optionsOf } from "@/forms/ChoiceField";
import { FlagField } from "@/forms/FlagField";
import { ListField } from "@/forms/ListField";
import { momentNotation, timeNotation } from "@/forms/notations";
import { NumberField } from "@/forms/NumberField";
import { TextField } from "@/forms/TextField";
import { TimeField } from "@/forms/TimeField";
import { monthDayName, workingDayName } from "@/jobs/job";
import { DAY } from "@/text/format";
import { t } from "@/text/language";
import { scheduleTypeNames, weekdayNames } from "@/text/names";

import { useWizard } from "../context";
import { AfterFields } from "./AfterFields";
import { WorkingDayFields } from "./WorkingDayFields";

const zones = namedAsTheyAre(["UTC", ...Intl.supportedValuesOf("timeZone")]);
const monthDays = [...range(1, 32), "last" as const].map((value) => ({ value, label: monthDayName(value) }));
const workingDays = [...range(1, 24), ...range(-1, -11, -1)].map((value) => ({ value, label: workingDayName(value) }));
const missedChoices: Record<Missed, string> = { catchUp: t("Catch up", "逐次补跑"), skip: t("Skip", "跳过") };

/** What several types have in common, as it was last entered in any of them. */
interface Shared {
  time?: string;
  between?: string[] | null;
  missed?: Missed | null;
  days?: Pick<Schedule & { type: "daily" }, "calendar" | "onHoliday" | "dataDates">;
}

function sharedIn(schedule: Schedule, earlier: Shared): Shared {
  return {
    time: "at" in schedule ? timeNotation.read(schedule.at.replace(/^.*T/, "")) : earlier.time,
    between: schedule.type === "minutely" || schedule.type === "hourly" ? schedule.between : earlier.between,
    missed: "missed" in schedule ? schedule.missed : earlier.missed,
    days:
      schedule.type === "manual" || schedule.type === "once"
        ? earlier.days
        : { calendar: schedule.calendar, onHoliday: schedule.onHoliday, dataDates: schedule.dataDates },
  };
}

function withShared(schedule: Schedule, { time = "02:30", between, missed, days }: Shared): Schedule {
  switch (schedule.type) {
    case "manual":
      return schedule;
    case "once":
      return {
        ...schedule,
        missed,
        at: momentNotation.read(`${schedule.at.replace(/T.*/, "")} ${time}`) ?? schedule.at,
      };
    case "minutely":
    case "hourly":
      return { ...schedule, ...days, missed, between };
    case "cron":
      return { ...schedule, ...days, missed };
    default:
      return { ...schedule, ...days, missed, at: time };
  }
}

function startingPoint(type: Schedule["type"]): Schedule {
  const at = "02:30";
  const schedules: { [Type in Schedule["type"]]: Schedule & { type: Type } } = {
    manual: { type: "manual" },
    once: { type: "once", at: `${dayjs().add(1, "day").format(DAY)}T${at}:00` },
    minutely: { type: "minutely", every: 5 },
    hourly: { type: "hourly", every: 1, minute: 0 },
    daily: { type: "daily", at },
    weekly: { type: "weekly", days: ["mon"], at },
    monthly: { type: "monthly", days: [1], at },
    cron: { type: "cron", expression: "30 2 * * 1-5" },
  };
  return schedules[type];
}

export function ScheduleFields() {
  const { draft, job, set } = useWizard();
  const schedule = job.schedule ?? { type: "manual" };
  const { type } = schedule;
  const repeatsInDay = type === "minutely" || type === "hourly";

  function chooseType(chosen: Schedule["type"]) {
    const shared = sharedIn(schedule, draft.aside.schedule ?? {});
    const earlier = draft.aside[`schedule:${chosen}`] as Schedule | undefined;
    draft.setAside("schedule", shared);
    draft.setAside(`schedule:${type}`, schedule);
    set("/schedule", withShared(earlier ?? startingPoint(chosen), shared));
  }
  return (
    <div className="fields two">
      <ChoiceField at="/schedule/type" choices={scheduleTypeNames} fallback="manual" onChoose={chooseType} />
      {type === "weekly" && (
        <ListField at="/schedule/days" label={t("On", "星期")} options={optionsOf(weekdayNames)} required />
      )}
      {type === "monthly" && (
        <>
          <ListField at="/schedule/days" label={t("On", "日期")} options={monthDays} />
          <ListField at="/schedule/workingDays" options={workingDays} />
        </>
      )}
      {"at" in schedule && <TimeField at="/schedule/at" withDate={type === "once"} />}
      {type === "cron" && <TextField at="/schedule/expression" required mono />}
      {repeatsInDay && (
        <>
          <NumberField
            at="/schedule/every"
            placeholder={1}
            suffix={type === "hourly" ? t("h", "小时") : t("min", "分钟")}
          />
          {type === "hourly" && <NumberField at="/schedule/minute" placeholder={0} />}
          <FlagField at="/schedule/between" enables={["08:00", "20:00"]} wide />
          {schedule.between && (
            <>
              <TimeField at="/schedule/between/0" />
              <TimeField at="/schedule/between/1" />
            </>
          )}
        </>
      )}
      <ChoiceField at="/timezone" choices={zones} />
      <WorkingDayFields />
      {type !== "manual" && <ChoiceField at="/schedule/missed" choices={missedChoices} fallback="catchUp" />}
      <AfterFields />
    </div>
  );
}
