import { Card } from "antd";
import dayjs from "dayjs";
import { sumBy } from "es-toolkit";

import type { DayTotals } from "@/api/schema";
import { type Bar, BarChart } from "@/parts/BarChart";
import { formatCompact, formatCount } from "@/text/format";
import { t } from "@/text/language";

function barOf({ date, recordsWritten, runsSucceeded, runsFailed }: DayTotals): Bar {
  const records = formatCount(recordsWritten);
  return {
    label: dayjs(date).format(t("MMM D", "M月D日")),
    value: recordsWritten,
    detail: t(
      `${date}: ${records} records. Runs: ${runsSucceeded} succeeded, ${runsFailed} failed.`,
      `${date}：${records} 条记录，成功 ${runsSucceeded} 次，失败 ${runsFailed} 次`,
    ),
  };
}

export function DailyRecords({ days }: { days: DayTotals[] }) {
  const total = formatCount(sumBy(days, (day) => day.recordsWritten));
  return (
    <Card
      title={t("Records loaded per day", "每日写入记录数")}
      extra={
        <span className="muted">{t(`${total} in ${days.length} days`, `近 ${days.length} 天共 ${total} 条`)}</span>
      }
    >
      <BarChart bars={days.map(barOf)} format={formatCompact} height={170} mostLabels={5} />
    </Card>
  );
}
