import { api } from "@/api/client";
import type { Attention } from "@/api/schema";
import { ActionButton } from "@/parts/ActionButton";
import { useHasRole } from "@/session/user";
import { formatCount } from "@/text/format";
import { t } from "@/text/language";

export const dismissal = {
  name: t("Dismiss", "忽略"),
  content: t(
    "Nothing is loaded, and the overview no longer shows that this data is missing. A later failure shows again.",
    "不会加载任何数据，概览也不再提示这批数据缺失。之后的失败仍会显示。",
  ),
};

/** Dismisses the failures that the user has seen, and no later one. */
export function DismissButton({ item: { job, concern, runs, lastAt } }: { item: Attention }) {
  const count = formatCount(runs);
  const title = t(
    runs === 1 ? `Dismiss the failure of ${job}?` : `Dismiss the ${count} failures of ${job}?`,
    `忽略 ${job} 的 ${count} 次失败？`,
  );
  const dismiss = () =>
    api.POST("/api/v1/jobs/{name}/failures/dismiss", { params: { path: { name: job } }, body: { until: lastAt } });
  return (
    useHasRole("operator") &&
    concern === "failed" && (
      <ActionButton size="small" confirm={{ title, content: dismissal.content }} action={dismiss}>
        {dismissal.name}
      </ActionButton>
    )
  );
}
