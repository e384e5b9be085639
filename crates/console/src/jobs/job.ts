import { isNotNil, omit } from "es-toolkit";

import type { Expect, Job, MonthDay, Reader, SavedJob, Schedule, Writer } from "@/api/schema";
import { formatList } from "@/text/format";
import { t } from "@/text/language";
import { scheduleTypeNames, weekdayNames } from "@/text/names";

/** A job as it is written, without what the daemon adds about its state. */
export function definitionOf(job: SavedJob): Job {
  return omit(job, [
    "paused",
    "nextRunAt",
    "lastRun",
    "secretsSet",
    "lastDeliveryAt",
    "nextDeliveryBy",
    "overdue",
    "overdueSince",
    "followedBy",
    "project",
    "warnings",
  ]);
}

export function pathsOf(job: Job): string[] {
  return [job.reader.path ?? []].flat();
}

/** Whether it reads a database's rows, and not files. */
export const isQuery = (reader: Reader): boolean => isNotNil(reader.query ?? reader.table);

/** What chooses a job's input: its paths, its query, or its table and condition. */
export function inputsOf(job: Job): string[] {
  const { query, table, where } = job.reader;
  return [...pathsOf(job), query, table, where && `where ${where}`].filter(isNotNil);
}

/** Whether runs of one data date can read different paths. */
export function hasPathsByTime(job: Job): boolean {
  return [inputsOf(job), job.reader.include ?? []].flat().some((path) => path.includes("{RUN_TIME"));
}

export function placeOf(writer: Writer): string {
  return "table" in writer ? writer.table : writer.path;
}

export function monthDayName(day: MonthDay): string {
  return day === "last" ? t("last day", "最后一天") : t(`day ${day}`, `${day} 日`);
}

export function workingDayName(number: number): string {
  if (number === -1) {
    return t("last working day", "最后一个工作日");
  }
  return number > 0
    ? t(`working day ${number}`, `第 ${number} 个工作日`)
    : t(`working day ${-number} from the end`, `倒数第 ${-number} 个工作日`);
}

export function calendarOf({ schedule }: Job): string | undefined {
  return (schedule && "calendar" in schedule ? schedule.calendar : undefined) ?? undefined;
}

const onWorkingDays = (calendar?: string | null) =>
  calendar ? t(`, working days of ${calendar}`, `，按日历 ${calendar}`) : "";

export function describeExpectation(expect?: Expect | null): string | undefined {
  if (expect?.by) {
    const files = expect.files ?? 1;
    return (
      t(`${files === 1 ? "A file" : `${files} files`} by ${expect.by}`, `${expect.by} 前送达 ${files} 个文件`) +
      onWorkingDays(expect.calendar)
    );
  }
  return expect?.every ? t(`At least every ${expect.every}`, `至少每 ${expect.every} 送达一次`) : undefined;
}

function hoursOf(between?: string[] | null): string {
  return between ? t(`, ${between.join("–")}`, `，${between.join("–")}`) : "";
}

export function describeSchedule(job: Job): string {
  const { schedule = { type: "manual" }, after = [] } = job;
  if (schedule.type === "manual" && after.length > 0) {
    return t(`After ${formatList(after)}`, `${formatList(after)} 成功后`);
  }
  return describeTimes(schedule) + onWorkingDays(calendarOf(job));
}

function describeTimes(schedule: Schedule): string {
  switch (schedule.type) {
    case "manual":
      return scheduleTypeNames.manual;
    case "once":
      return t("Once, at ", "单次，") + schedule.at.replace("T", " ");
    case "minutely": {
      const every = schedule.every ?? 1;
      return t(`Every ${every === 1 ? "minute" : `${every} minutes`}`, `每 ${every} 分钟`) + hoursOf(schedule.between);
    }
    case "hourly": {
      const [every, minute] = [schedule.every ?? 1, schedule.minute ?? 0];
      const english = `Every ${every === 1 ? "hour" : `${every} hours`} at :${String(minute).padStart(2, "0")}`;
      return t(english, `每 ${every} 小时的第 ${minute} 分`) + hoursOf(schedule.between);
    }
    case "daily":
      return t(`Daily at ${schedule.at}`, `每天 ${schedule.at}`);
    case "weekly": {
      const days = formatList(schedule.days.map((day) => weekdayNames[day]));
      return t(`${days} at ${schedule.at}`, `每${days} ${schedule.at}`);
    }
    case "monthly": {
      const days = formatList([
        ...(schedule.days ?? []).map(monthDayName),
        ...(schedule.workingDays ?? []).map(workingDayName),
      ]);
      return t(`Monthly, ${days}, at ${schedule.at}`, `每月 ${days} ${schedule.at}`);
    }
    case "cron":
      return `Cron ${schedule.expression}`;
  }
}

/** Whether the job copies files as they are, and has no records. */
export const isCopy = (reader: Job["reader"]): boolean => reader.fileFormat === "binary";
