import dayjs from "dayjs";
import relativeTime from "dayjs/plugin/relativeTime";

import { language, t } from "./language";

dayjs.extend(relativeTime);

export const DAY = "YYYY-MM-DD";
export const NOTHING = "–";
export const browserZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

const whole = new Intl.NumberFormat(language, { maximumFractionDigits: 0 });
const compact = new Intl.NumberFormat(language, { notation: "compact", maximumFractionDigits: 1 });

export const formatCount = (count: number): string => whole.format(count);
export const formatCompact = (count: number): string => compact.format(count);
export const formatFromNow = (time: string): string => dayjs(time).fromNow();
export const formatList = (items: (string | number)[]): string => items.join(t(", ", "、"));

/** `+08:00` as `UTC+8`, and `Z` as `UTC`. */
function formatOffset(offset: string): string {
  return `UTC${offset.replace(/^Z|^[+-]00:00|:00$/, "").replace(/^([+-])0/, "$1")}`;
}

/** On the browser's clock, which it names. */
export function formatTime(time: string): string {
  const local = dayjs(time);
  return `${local.format(`${DAY} HH:mm:ss`)} ${formatOffset(local.format("Z"))}`;
}

/** A time that the daemon gives on a job's clock, to the minute. Beside `knownDay`, only a day that differs is named. */
export function formatJobTime(time: string, knownDay?: string): string {
  const day = time.slice(0, DAY.length);
  const clock = `${time.slice(11, 16)} ${formatOffset(time.endsWith("Z") ? "Z" : time.slice(-6))}`;
  return day === knownDay ? clock : `${knownDay ? day.slice(5) : day} ${clock}`;
}

export function formatBytes(bytes: number): string {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power] ?? ""}`;
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours > 0) {
    return t(`${hours} h ${minutes % 60} min`, `${hours} 小时 ${minutes % 60} 分`);
  }
  if (minutes > 0) {
    return t(`${minutes} min ${seconds % 60} s`, `${minutes} 分 ${seconds % 60} 秒`);
  }
  if (milliseconds < 1000) {
    return `${Math.round(milliseconds)} ${t("ms", "毫秒")}`;
  }
  return `${(milliseconds / 1000).toFixed(1)} ${t("s", "秒")}`;
}

/** Gives control characters, which are common as delimiters, their visible symbols. */
export function withVisibleControls(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) =>
    control < " " ? String.fromCharCode(0x2400 + control.charCodeAt(0)) : control,
  );
}
