// What the API has against a key, in the form's words and units.

import type { Violation } from "@/api/schema";

import { withLabels } from "./keys";
import { t } from "./language";

export const requiredText = t("This is required", "此项必填");

/** A detail, and what is said in its place. `$1` is a group of the pattern, and `$&` the detail as it is. */
const rewordings: [RegExp, string][] = [
  [/^(is required( \(or `path`.*| with .*)?|can't be empty|can't be an empty list)$/, requiredText],
  [/^is wrong$/, t("This is wrong", "不正确")],
  [/^must be from (.+) to (.+)$/, t("This must be from $1 to $2", "必须在 $1 至 $2 之间")],
  [
    /^must be at least 1; leave it out.*/,
    t("This must be above 0. Leave it empty for no limit", "必须大于 0；不限则留空"),
  ],
  [/^must be at most ([\d,]+) characters$/, t("This must be at most $1 characters", "不能超过 $1 个字符")],
  [/^must be longer than 0$/, t("This must be longer than 0", "必须大于 0")],
  [/^.*, expected a whole number in range, from 0$/, t("This number is too small or too large", "数值过小或过大")],
  [/^must be 1 to 100 Chinese or Latin letters, digits or (.+)$/, t("$&", "须为 1 至 100 个中英文字符、数字或 $1")],
  [/^needs at least one \w+$/, t("Choose at least one", "请至少选择一项")],
  [/^must name one file.*/, t("This must name one file, with no * or ?", "必须是单个文件，不能含有 * 或 ?")],
  [/^must be one mark.*/, t("This must be one mark, such as a comma", "必须是单个符号，例如逗号")],
  [/^must be one character.*/, t("$&", "必须是单个字符")],
  [/^must differ from (`\w+`)$/, t("$&", "不能与$1相同")],
  [/^must be a bare name or address.*/, t("$&", "只填写主机名或 IP 地址，端口请填在`port`中")],
  [/^must be a fingerprint.*/, t("$&", "必须是 SHA256:… 形式的指纹，可用 ssh-keygen -l 查看")],
  [
    /^must be the certificate's text.*/,
    t("This must be the certificate's text, in PEM form", "必须是 PEM 格式的证书内容"),
  ],
  [/^must be the bucket's name alone.*/, t("$&", "只填写存储桶名称，目录请填在`rootPath`中")],
  [/^must be `https:\/\/` or .*/, t("$&", "须以 https:// 或 http:// 开头，只含主机和端口，不含路径")],
  [/^must be `SHA256:` and .*/, t("$&", "须为 SHA256: 加上证书的摘要（十六进制或 Base64）")],
  [/^`active` can't go with a `proxy`.*/, t("Active mode can't go through a proxy", "使用代理时不能选择主动模式")],
  [/^is matched against file names.*/, t("$&", "只匹配文件名，不能含有 /；目录请写在`path`中")],
  [/^(`.*`) is not a duration .*/, t("$&", "$1 不是有效的时长，请写成 30s、5m 或 2h 这样的形式")],
  [/^(`.*`) is not an encoding .*/, t("$&", "$1 不是有效的编码，可用 utf-8、gbk、gb18030 等")],
  [/^(`.*`) is neither a time of day .*/, t("$&", "$1 既不是 06:00 这样的时间，也不是 2h 这样的时长")],
  [/^needs a year.*/, t("$&", "必须含有年份 yyyy")],
  [/^needs five fields.*/, t("$&", "Cron 表达式须为五段，或秒在最前的六段")],
  [/^names a day that never comes$/, t("$&", "该日期永远不会到来")],
  [/^holds none of the schedule's times$/, t("$&", "此时段内没有任何调度时间")],
  [/^is filled by an earlier pair too$/, t("$&", "已有其他字段映射到此目标字段")],
  [/^(`.*`) is not among `reader.column`$/, t("The file has no column $1", "文件中没有字段 $1")],
  [/^an earlier column is called (`.*`) too$/, t("$&", "已有名为 $1 的字段")],
  [/^there is no data source (?:called )?(`.*`)$/, t("$&", "数据源 $1 不存在")],
  [/^there is no calendar (`.*`)$/, t("$&", "日历 $1 不存在")],
  [/^there is no job (`.*`)$/, t("$&", "任务 $1 不存在")],
  [/^makes a cycle, in which no job could start: (.*)$/, t("$&", "形成了循环依赖，其中的任务都无法开始：$1")],
  [/^leaves no working day$/, t("$&", "至少要保留一个工作日")],
  [/^has no working day on which the schedule is due.*/, t("$&", "按此日历，调度永远不会触发；请检查`onHoliday`")],
  [
    /^nobody is told of a miss.*/,
    t(
      "Nobody is told of a miss. Add “No delivery” to an alert rule",
      "文件未送达时不会通知任何人，请在告警规则中加入「文件未送达」",
    ),
  ],
  [
    /^`noDelivery` is never sent.*/,
    t("“No delivery” is never sent until a delivery is expected", "未设置送达要求，「文件未送达」告警不会触发"),
  ],
  [
    /^no run would read the files of \w+ ([\d-]+).*/,
    t(
      "No run would read the files of $1. Load every date since the last run under `schedule.dataDates` or, if files come only on working days, choose the previous working day as the data date",
      "$1 的文件不会被任何一次运行读取。请在`schedule.dataDates`中选择上次以来的每一天；如果文件只在工作日送达，请将业务日期设为上一个工作日",
    ),
  ],
  [/^`to` is before `from`$/, t("This is before the first data date", "不能早于起始业务日期")],
  [/^the year must be from (\d+) to (\d+)$/, t("$&", "年份必须在 $1 至 $2 之间")],
  [
    /^.*needs the whole run in one transaction.*/,
    t("This needs the whole run at once under `writer.commit`", "需要在`writer.commit`中选择整次运行一起提交"),
  ],
  [
    /^needs `writeMode: upsert` or `createTable`$/,
    t("Keys are only for updating by key, or with `createTable`", "仅在按主键更新或勾选`createTable`时使用"),
  ],
  [
    /^with `overwrite` or `preSql`, skipping a file.*/,
    t(
      "This job erases rows, so skipping a file could lose its rows. Choose again: reload all if any is new, or skip all the same",
      "此任务会清除已有数据，跳过文件可能丢失其记录。请重新选择：有新文件时全部重新加载，或仍然跳过",
    ),
  ],
  [/^`footer` needs `skipFooter`$/, t("This needs `skipFooter`", "需要先设置`skipFooter`")],
  [/^`marker` needs `successMarker`$/, t("This needs `successMarker`", "需要先勾选`successMarker`")],
  [/^needs a group around .*/, t("$&", "请用括号标出数字所在的位置，例如 TOTAL,(\\d+)")],
  [/^needs (`[\w.]+`)$/, t("$&", "需要先设置$1")],
];

/** `showNumber` puts a bound into the unit of the violation's field. */
export function describeViolation({ pointer, detail }: Violation, showNumber?: (number: number) => string): string {
  const inUnits = detail.replace(/^must be from (-?[\d.]+) to (-?[\d.]+)$/, (whole, least: string, most: string) =>
    showNumber ? `must be from ${showNumber(Number(least))} to ${showNumber(Number(most))}` : whole,
  );
  const rewording = rewordings.find(([pattern]) => pattern.test(inUnits));
  const quotesUser = /^\/(mapping|reader\/column|writer\/keys)|\/dataSource$/.test(pointer);
  return withLabels(rewording ? inUnits.replace(...rewording) : inUnits, { near: pointer, quotesUser });
}
