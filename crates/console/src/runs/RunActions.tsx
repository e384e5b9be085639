import { api } from "@/api/client";
import type { Run } from "@/api/schema";
import { dismissal } from "@/overview/DismissButton";
import { ActionButton } from "@/parts/ActionButton";
import { LinkButton } from "@/parts/LinkButton";
import { paths } from "@/paths";
import { useHasRole } from "@/session/user";
import { t } from "@/text/language";

import { hasEnded } from "./run";

const cancelQuestion = {
  title: t("Cancel this run?", "取消本次运行？"),
  content: t("Whatever is not yet committed stays out of the target.", "尚未提交的数据不会写入目标。"),
  cancelText: t("Let it run", "继续运行"),
};

const rulings = [
  {
    committed: true,
    name: t("The records are there", "数据已写入"),
    content: t(
      "They won't be loaded again. If they are not there, they are lost.",
      "将不再加载。如果实际未写入，这批数据会丢失。",
    ),
  },
  {
    committed: false,
    name: t("The records are not there", "数据未写入"),
    content: t(
      "They will be loaded now. If they are there, they land twice.",
      "将重新加载。如果实际已写入，这批数据会重复。",
    ),
  },
];

export function RunActions({ run }: { run: Run }) {
  if (!useHasRole("operator") || run.jobDeleted) {
    return null;
  }
  const question = { title: t("Dismiss this failure?", "忽略这次失败？"), content: dismissal.content };
  const dismiss = () => api.POST("/api/v1/runs/{id}/dismiss", { params: { path: { id: run.id } } });
  return (
    <>
      {run.unresolved && hasEnded(run) && (
        <ActionButton confirm={question} action={dismiss}>
          {dismissal.name}
        </ActionButton>
      )}
      <NextSteps run={run} />
    </>
  );
}

function NextSteps({ run }: { run: Run }) {
  const params = { path: { id: run.id } };
  const retry = (committed?: boolean) => api.POST("/api/v1/runs/{id}/retry", { params, body: { committed } });

  if (run.state === "succeeded") {
    return null;
  }
  if (!hasEnded(run)) {
    return (
      <ActionButton danger confirm={cancelQuestion} action={() => api.POST("/api/v1/runs/{id}/cancel", { params })}>
        {t("Cancel the run", "取消运行")}
      </ActionButton>
    );
  }
  if (run.error?.code === "commitUnknown") {
    const title = t("Have you looked in the target?", "是否已到目标端核实？");
    return rulings.map(({ committed, name, content }) => (
      <ActionButton key={name} confirm={{ title, content }} action={() => retry(committed)}>
        {name}
      </ActionButton>
    ));
  }
  return (
    <>
      <LinkButton to={paths.editJob(run.job)}>{t("Edit the job", "编辑任务")}</LinkButton>
      <ActionButton type="primary" action={() => retry()}>
        {t("Retry", "重试")}
      </ActionButton>
    </>
  );
}
