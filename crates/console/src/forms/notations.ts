// How values are typed. Text is read in every usual spelling that has one meaning, and never guessed at.

import dayjs from "dayjs";

import { DAY } from "@/text/format";
import { t } from "@/text/language";

export interface Notation<Value> {
  write: (value: Value) => string;
  /** Nothing if the text stands for no value. */
  read: (text: string) => Value | undefined;
  /** What the user is told then. */
  advice: string;
}

/** Chinese input methods type full-width digits and marks. */
const plain = (text: string): string => text.normalize("NFKC").replaceAll("。", ".").replaceAll("−", "-").trim();

const twoDigits = (digits: string): string => digits.padStart(2, "0");

function readDay(text: string): string | undefined {
  const found = /^(\d{4})(\d\d)(\d\d)$/.exec(text) ?? /^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?$/.exec(text);
  const day = found?.slice(1).map(twoDigits).join("-");
  return day && dayjs(day).format(DAY) === day ? day : undefined;
}

function readTime(text: string): string | undefined {
  const found = /^(\d\d?)(\d\d)?$/.exec(text) ?? /^(\d\d?)[:.点时](\d\d)(?:分|:(\d\d))?$/.exec(text);
  const [, hour = "", minute = "00", second = "00"] = found ?? [];
  if (!found || Number(hour) > 23 || Number(minute) > 59 || Number(second) > 59) {
    return undefined;
  }
  return `${twoDigits(hour)}:${minute}${second === "00" ? "" : `:${second}`}`;
}

export const dayNotation: Notation<string> = {
  write: (day) => day,
  read: (text) => readDay(plain(text)),
  advice: t("Write a date, year first, such as 2026-12-05", "请填写日期，年份在前，例如 2026-12-05"),
};

export const timeNotation: Notation<string> = {
  write: (time) => time,
  read: (text) => readTime(plain(text)),
  advice: t("Write a time from 00:00 to 23:59, such as 08:30", "请填写 00:00 至 23:59 之间的时间，例如 08:30"),
};

export const momentNotation: Notation<string> = {
  write: (moment) => moment.replace("T", " "),
  read(text) {
    const [, dayText = "", timeText = ""] = /^(\S+?)(?:T|\s+)(\S+)$/.exec(plain(text)) ?? [];
    const day = dayNotation.read(dayText);
    const time = timeNotation.read(timeText);
    return day && time && `${day}T${time.padEnd("00:00:00".length, ":00")}`;
  },
  advice: t("Write a date and a time, such as 2026-12-05 08:30", "请填写日期和时间，例如 2026-12-05 08:30"),
};

export const numberListNotation: Notation<number[]> = {
  write: (numbers) => numbers.join(", "),
  read(text) {
    const items = plain(text)
      .split(/[\s,、]+/)
      .filter(Boolean);
    return items.every((item) => /^\d{1,9}$/.test(item)) ? items.map(Number) : undefined;
  },
  advice: t("Write whole numbers with commas between, such as 6, 10, 9", "请填写整数，用逗号分隔，例如 6, 10, 9"),
};

/** Drops the noise that binary fractions add. */
const tidy = (number: number): number => Number(number.toPrecision(15));

export interface Scale {
  /** How much one of the user's units is in the key's: 1e6 for megabytes, 0.01 for per cent. */
  unit?: number;
  /** What the user calls 0. */
  countsFrom?: number;
}

/** A comma is refused: it is a decimal mark to some and a thousands mark to others. */
export function numberNotation({ unit = 1, countsFrom = 0 }: Scale): Notation<number> {
  const pattern = unit === 1 ? /^[-+]?\d{1,15}$/ : /^\+?(\d{1,9}\.?\d*|\.\d+)$/;
  return {
    write: (number) =>
      tidy(number / unit + countsFrom).toLocaleString("en", { useGrouping: false, maximumFractionDigits: 12 }),
    read(text) {
      const number = tidy((Number(plain(text)) - countsFrom) * unit);
      return pattern.test(plain(text)) ? (unit > 1 ? Math.ceil(number) : number) : undefined;
    },
    advice:
      unit === 1
        ? t("Write a whole number, in digits only", "请填写整数，不带逗号和单位")
        : t("Write a number such as 1.5, with no comma or unit", "请填写数字，例如 1.5，不带逗号和单位"),
  };
}
