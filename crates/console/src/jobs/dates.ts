import dayjs from "dayjs";
import timezone from "dayjs/plugin/timezone";
import utc from "dayjs/plugin/utc";

import type { Calendar, Job } from "@/api/schema";
import { nearestWorkingDay } from "@/calendars/workingDays";
import { DAY } from "@/text/format";

import { calendarOf } from "./job";

dayjs.extend(utc);
dayjs.extend(timezone);

/** A time on the job's wall clock. */
export function inZoneOf(job: Job, time?: string): dayjs.Dayjs {
  return dayjs(time).tz(job.timezone ?? undefined);
}

/** The data date of a run that is scheduled now. The job's calendar is among `calendars`. */
export function dataDateOf(job: Job, calendars: Calendar[] = []): string {
  const calendar = calendars.find(({ name }) => name === calendarOf(job));
  const today = dayjs(inZoneOf(job).format(DAY));
  const offset = job.dataDateOffset ?? -1;
  return (typeof offset === "number" ? today.add(offset, "day") : nearestWorkingDay(today, -1, calendar)).format(DAY);
}

/** The day whose runs have this data date. */
export function runDayOf(job: Job, dataDate: string, calendars: Calendar[] = []): string {
  const calendar = calendars.find(({ name }) => name === calendarOf(job));
  const day = dayjs(dataDate);
  const offset = job.dataDateOffset ?? -1;
  return (typeof offset === "number" ? day.subtract(offset, "day") : nearestWorkingDay(day, 1, calendar)).format(DAY);
}
