import type { BackfillRuns } from "@/api/schema";
import { t } from "@/text/language";

/** What a backfill has started, and why it has left days out. */
export function backfillOutcome({ items, daysNotScheduled: days }: BackfillRuns): string {
  if (days === 0) {
    return items.length > 0
      ? t(`Runs queued: ${items.length}`, `已加入队列：${items.length} 次运行`)
      : t("Nothing in that range is left to load", "该区间内没有需要加载的日期");
  }
  return t(
    `Runs queued: ${items.length}. The schedule has no run for ${days} of these days; use Run now to load such a day.`,
    `已加入队列：${items.length} 次运行。其中 ${days} 天不在调度计划内，如需加载请使用“立即运行”。`,
  );
}
