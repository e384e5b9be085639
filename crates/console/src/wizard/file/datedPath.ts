// Finds the dates that a sample file's path spells out, and writes `{TX_DATE}` in their place.

import dayjs from "dayjs";
import { groupBy, minBy, orderBy, uniq } from "es-toolkit";

const ISO_DAY = "YYYY-MM-DD";
const SEPARATORS = ["", "-", "_", ".", "/"];
const joined = (...parts: string[]) => SEPARATORS.map((separator) => parts.join(separator));

const YEAR_FIRST = [...joined("yyyy", "MM", "dd"), "yyyyMM/dd", "yyyy-MM/dd", "yyyy/MMdd", "yyyy年MM月dd日"];
const UNPADDED = ["yyyy-M-d", "yyyy.M.d", "yyyy/M/d", "yyyy年M月d日"];
const PARTITIONED = "'year='yyyy/'month='MM/'day='dd";
const DAYS = [...YEAR_FIRST, PARTITIONED, ...UNPADDED, ...joined("dd", "MM", "yyyy"), ...joined("MM", "dd", "yyyy")];
const MONTHS = [...joined("yyyy", "MM"), "yyyy年MM月", "yyyy年M月"];
/** Too like other numbers to be found alone, but taken for a date that is known. */
const FRAGMENTS = ["yyMMdd", "MM月dd日", ...joined("MM", "dd"), "yyyy"];

/** A date this close to the data date moves with it, as a folder named after the day of delivery does. */
const MAX_OFFSET_DAYS = 7;

const PLACEHOLDER = /(\{[^}]*\})/;
const TOKEN = /'[^']*'|yyyy|yy|MM?|dd?|\./g;
/** Digits of a time of day, which differ from one delivery to the next. */
const TIME = String.raw`(?<time>[_T-]?(?:[01]\d|2[0-3])[0-5]\d[0-5]\d(?:\d{3})?|(?:[01]\d|2[0-3])(?:[0-5]\d)?)?`;

const ANY_DATE: Record<string, string> = {
  yyyy: String.raw`(?<year>20\d\d)`,
  MM: String.raw`(?<month>\d\d)`,
  M: String.raw`(?<month>\d\d?)`,
  dd: String.raw`(?<day>\d\d)`,
  d: String.raw`(?<day>\d\d?)`,
};

/** Matches `pattern` where no other digit touches it. `digitsOf` gives the expression for a part such as `MM`. */
function expressionOf(pattern: string, digitsOf: (token: string) => string | undefined): RegExp {
  const source = pattern.replace(TOKEN, (token) =>
    token === "." ? "\\." : token.startsWith("'") ? token.slice(1, -1) : (digitsOf(token) ?? ""),
  );
  return new RegExp(String.raw`(?<!\d)${source}${/^yyyy.*dd$/.test(pattern) ? TIME : ""}(?!\d)`, "g");
}

interface Spelled {
  day: string;
  text: string;
  index: number;
  hasTime: boolean;
}

function spelledIn(path: string, patterns: string[]): Spelled[] {
  const literal = path
    .split(PLACEHOLDER)
    .map((piece, index) => (index % 2 === 0 ? piece : "*"))
    .join("");
  const found = patterns.flatMap((pattern) =>
    [...literal.matchAll(expressionOf(pattern, (token) => ANY_DATE[token]))].flatMap(
      ({ 0: text, index, groups = {} }) => {
        const day = [groups.year, groups.month?.padStart(2, "0"), (groups.day ?? "1").padStart(2, "0")].join("-");
        return dayjs(day).format(ISO_DAY) === day ? [{ day, text, index, hasTime: Boolean(groups.time) }] : [];
      },
    ),
  );
  // `05-12-2026` is two dates. A sample is more likely a recent file.
  const readings = Object.values(groupBy(found, ({ index }) => index));
  return readings.flatMap((all) => minBy(all, ({ day }) => Math.abs(dayjs(day).diff())) ?? []);
}

/** The days that a path spells out, the likeliest data date first. Failing those, the first days of its months. */
export function datesIn(path: string): string[] {
  const days = spelledIn(path, DAYS);
  const dates = days.length > 0 ? days : spelledIn(path, MONTHS);
  // The file's name tells the data's date better than its folder does, a date better than a time stamp, and the end of
  // a period better than its start.
  const depthOf = ({ index, text }: Spelled) => path.slice(0, index + text.length).split("/").length;
  return uniq(orderBy(dates, ["hasTime", depthOf, "day"], ["asc", "desc", "desc"]).map(({ day }) => day));
}

function replaceDate(path: string, pattern: string, day: string, offset: number): string {
  const expression = expressionOf(pattern, (token) => dayjs(day).format(token.toUpperCase()));
  const shift = offset === 0 ? "" : `${offset > 0 ? "+" : ""}${offset}d`;
  const placeholder = `{TX_DATE${shift}${pattern === "yyyy-MM-dd" ? "" : `:${pattern}`}}`;
  const replacement = (...found: unknown[]) => placeholder + ((found.at(-1) as { time?: string }).time ? "*" : "");
  const pieces = path.split(PLACEHOLDER);
  return pieces.map((piece, index) => (index % 2 === 0 ? piece.replace(expression, replacement) : piece)).join("");
}

/** `path` with a placeholder for `dataDate`, for those of `otherDates` that are close to it, and for their parts. */
export function withDataDate(path: string, dataDate: string, otherDates: string[] = []): string {
  const offsetOf = (day: string) => dayjs(day).diff(dataDate, "day");
  const moving = uniq([dataDate, ...otherDates]).filter((day) => Math.abs(offsetOf(day)) <= MAX_OFFSET_DAYS);
  const replaceAll = (text: string, patterns: string[], days: string[]) =>
    patterns.reduce(
      (outer, pattern) => days.reduce((inner, day) => replaceDate(inner, pattern, day, offsetOf(day)), outer),
      text,
    );
  const withDays = replaceAll(path, DAYS, moving);
  // A date that stays must stay whole, though its year or month is the data date's.
  const staying = spelledIn(withDays, DAYS).map(({ text }) => text);
  const hidden = staying.reduce((text, date, index) => text.replace(date, `{${index}}`), withDays);
  const withParts = replaceAll(hidden, [...MONTHS, ...FRAGMENTS], moving);
  return staying.reduce((text, date, index) => text.replace(`{${index}}`, date), withParts);
}
