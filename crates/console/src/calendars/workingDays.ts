import type { Dayjs } from "dayjs";

import type { Calendar, Weekday } from "@/api/schema";
import { DAY } from "@/text/format";

export const USUAL_WEEKEND: Weekday[] = ["sat", "sun"];
const WEEKDAYS: Weekday[] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

export type DayKind = "working" | "weekend" | "holiday" | "workday";

/** With no calendar, Monday to Friday are worked. */
export function kindOf(day: Dayjs, calendar?: Calendar): DayKind {
  const date = day.format(DAY);
  if (calendar?.workdays?.includes(date)) {
    return "workday";
  }
  if (calendar?.holidays?.includes(date)) {
    return "holiday";
  }
  return isWeekend(day, calendar) ? "weekend" : "working";
}

export function isWeekend(day: Dayjs, calendar?: Calendar): boolean {
  return (calendar?.weekend ?? USUAL_WEEKEND).some((weekday) => weekday === WEEKDAYS[day.day()]);
}

/** The nearest working day after `day` or, with a `step` of -1, before it. */
export function nearestWorkingDay(day: Dayjs, step: 1 | -1, calendar?: Calendar): Dayjs {
  let other = day.add(step, "day");
  while (["weekend", "holiday"].includes(kindOf(other, calendar))) {
    other = other.add(step, "day");
  }
  return other;
}
