// What the API has against a key, in the form's words and units.

import type { Violation } from "@/api/schema";

import { withLabels } from "./keys";
import { t } from "./language";

export const requiredText = t("This is required", "此项必填");

type Rewording = [detail: RegExp, inItsPlace: string];

// The daemon's details come in the console's language. These read better in a form when put another way.

const inEnglish: Rewording[] = [
  [/^(is required( \(or `path`.*| with .*)?|can't be empty|can't be an empty list)$/, requiredText],
  [/^is wrong$/, "This is wrong"],
  [/^must be from (.+) to (.+)$/, "This must be from $1 to $2"],
  [/^must be at least 1; leave it out.*/, "This must be above 0. Leave it empty for no limit"],
  [/^must be at most ([\d,]+) characters$/, "This must be at most $1 characters"],
  [/^must be longer than 0$/, "This must be longer than 0"],
  [/^.*, expected a whole number in range, from 0$/, "This number is too small or too large"],
  [/^needs at least one \w+$/, "Choose at least one"],
  [/^must name one file.*/, "This must name one file, with no * or ?"],
  [/^must be one mark.*/, "This must be one mark, such as a comma"],
  [/^must be the certificate's text.*/, "This must be the certificate's text, in PEM form"],
  [/^`active` can't go with a `proxy`.*/, "Active mode can't go through a proxy"],
  [/^(`.*`) is not among `reader.column`$/, "The file has no column $1"],
  [/^nobody is told of a miss.*/, "Nobody is told of a miss. Add “No delivery” to an alert rule"],
  [/^`noDelivery` is never sent.*/, "“No delivery” is never sent until a delivery is expected"],
  [
    /^no run would read the files of \w+ ([\d-]+).*/,
    "No run would read the files of $1. Load every date since the last run under `schedule.dataDates` or, if files come only on working days, choose the previous working day as the data date",
  ],
  [/^`to` is before `from`$/, "This is before the first data date"],
  [/^.*needs the whole run in one transaction.*/, "This needs the whole run at once under `writer.commit`"],
  [/^needs `writeMode: upsert` or `createTable`$/, "Keys are only for updating by key, or with `createTable`"],
  [
    /^with `overwrite` or `preSql`, skipping a file.*/,
    "This job erases rows, so skipping a file could lose its rows. Choose again: reload all if any is new, or skip all the same",
  ],
  [/^`footer` needs `skipFooter`$/, "This needs `skipFooter`"],
  [/^`marker` needs `successMarker`$/, "This needs `successMarker`"],
];

const inChinese: Rewording[] = [
  [/^(此项必填（.*|使用 .* 时必填|不能为空|不能是空列表)$/, requiredText],
  [/^不能小于 1；.*/, "必须大于 0；不限则留空"],
  [/^.*，应为从 0 起且不超出范围的整数$/, "数值过小或过大"],
  [/^必须是 PEM 格式的证书内容.*/, "必须是 PEM 格式的证书内容"],
  [/^`active` 不能与 `proxy` 同时使用.*/, "使用代理时不能选择主动模式"],
  [/^`reader.column` 中没有 (`.*`)$/, "文件中没有字段 $1"],
  [/^文件未送达时不会通知任何人.*/, "文件未送达时不会通知任何人，请在告警规则中加入「文件未送达」"],
  [/^.*`noDelivery` 告警不会触发$/, "未设置送达要求，「文件未送达」告警不会触发"],
  [
    /^\w+ ([\d-]+) 的文件不会被任何一次运行读取.*/,
    "$1 的文件不会被任何一次运行读取。请在`schedule.dataDates`中选择上次以来的每一天；如果文件只在工作日送达，请将业务日期设为上一个工作日",
  ],
  [/^`to` 早于 `from`$/, "不能早于起始业务日期"],
  [/^.*要求整次运行在一个事务中提交.*/, "需要在`writer.commit`中选择整次运行一起提交"],
  [/^需要设置 `writeMode: upsert` 或 `createTable`$/, "仅在按主键更新或勾选`createTable`时使用"],
  [
    /^使用 `overwrite` 或 `preSql` 时，跳过文件.*/,
    "此任务会清除已有数据，跳过文件可能丢失其记录。请重新选择：有新文件时全部重新加载，或仍然跳过",
  ],
  [/^`marker` 需要先设置 `successMarker`$/, "需要先勾选`successMarker`"],
];

const rewordings = [...inEnglish, ...inChinese];
const BOUNDS = /^(must be from|必须在) -?[\d.]+ (to|至) -?[\d.]+( 之间)?$/;

/** `showNumber` puts a bound into the unit of the violation's field. */
export function describeViolation({ pointer, detail }: Violation, showNumber?: (number: number) => string): string {
  const inUnits =
    showNumber && BOUNDS.test(detail) ? detail.replace(/-?[\d.]+/g, (bound) => showNumber(Number(bound))) : detail;
  const rewording = rewordings.find(([pattern]) => pattern.test(inUnits));
  const quotesUser = /^\/(mapping|reader\/column|writer\/keys)|\/dataSource$/.test(pointer);
  return withLabels(rewording ? inUnits.replace(...rewording) : inUnits, { near: pointer, quotesUser });
}
