import { useMutation } from "@tanstack/react-query";
import { Alert, App, Button, Card, Flex, Segmented, Steps } from "antd";
import { clamp } from "es-toolkit";
import { useState } from "react";
import { ErrorBoundary } from "react-error-boundary";
import { useLocation, useNavigate } from "react-router";

import { api } from "@/api/client";
import { editableJob } from "@/api/editable";
import type { Job, SavedJob } from "@/api/schema";
import { useSaveEdit } from "@/conflicts/useSaveEdit";
import { useDraft, violationsIn } from "@/forms/draft";
import { DraftForm } from "@/forms/DraftForm";
import { JobFormContext } from "@/parts/KeyedText";
import { useSearchParam } from "@/parts/useSearchParam";
import { paths } from "@/paths";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { memoryOf, WizardContext } from "./context";
import { FileStep } from "./file/FileStep";
import { openNotes, withTargetTypes } from "./file/guessed";
import { JsonEditor } from "./JsonEditor";
import { useTargetTable } from "./queries";
import { stepOf } from "./stepKeys";
import { stepsOf } from "./steps";
import { useJobCheck } from "./useJobCheck";
import "./wizard.css";

const views = [
  { value: "", label: t("Form", "表单") },
  { value: "json", label: "JSON" },
];

const misshapenText = t(
  "The form can't show this job. Switch to JSON, where saving says what is wrong.",
  "表单无法显示此任务。请切换到 JSON，保存时会提示具体问题。",
);

export function Wizard({ initial, saved }: { initial: Job; saved?: SavedJob }) {
  const { message } = App.useApp();
  const navigate = useNavigate();
  const { pathname } = useLocation();
  const typed = useDraft(initial, { isNew: !saved, keepAs: saved ? `job/${saved.name}` : "new-job" });
  const { sample, guessed } = memoryOf(typed, saved);
  const table = useTargetTable(typed.value, sample);
  const draft = { ...typed, value: withTargetTypes(typed.value, guessed, table.columns) };
  const check = useJobCheck({ draft, saved, table });
  const saveEdit = useSaveEdit(draft);
  const [view = "", setView] = useSearchParam("view");
  const [stepNumber, setStepNumber] = useSearchParam("step");
  const [isJsonBroken, setJsonBroken] = useState(false);

  const steps = stepsOf(draft.value);
  const step = clamp(Number.parseInt(stepNumber ?? "") || 1, 1, steps.length) - 1;
  const { Content } = steps[step] ?? steps[0];
  const isJson = view === "json";
  const isLast = isJson || step === steps.length - 1;

  function goTo(index: number) {
    setStepNumber(String(index + 1));
    scrollTo(0, 0);
  }
  function showRefusal(error: unknown) {
    draft.report(error);
    const first = Math.min(...(violationsIn(error, !saved)?.map(stepOf) ?? []));
    if (first < steps.length && first !== step) {
      goTo(first);
    }
  }
  const handlers = { onMutate: () => draft.report(undefined), onError: showRefusal };
  const advance = useMutation({
    ...handlers,
    mutationFn: (to: number) => check(to - 1),
    onSuccess: (_, to) => goTo(to),
  });
  const save = useMutation({
    ...handlers,
    async mutationFn() {
      const body = await check(steps.length);
      if (!saved) {
        await api.POST("/api/v1/jobs", { body });
      } else if (!(await saveEdit(editableJob(saved.name), body))) {
        return;
      }
      draft.forget();
      void message.success(words.saved);
      await navigate(paths.job(body.name));
    },
  });

  return (
    <WizardContext value={{ draft, saved, table }}>
      <Card>
        <Flex gap={40} align="center" justify="space-between">
          {isJson ? (
            <span className="muted">
              {t(
                "The whole job, with the keys that the form has no field for.",
                "完整的任务定义，包括表单中没有的配置项。",
              )}
            </span>
          ) : (
            <Steps
              size="small"
              style={{ flex: 1 }}
              current={step}
              items={steps.map(({ title }) => ({ title }))}
              onChange={(to) => (saved || to < step ? goTo(to) : advance.mutate(to))}
            />
          )}
          <Segmented options={views} value={view} disabled={isJsonBroken} onChange={setView} />
        </Flex>
      </Card>
      <JobFormContext value={{ job: draft.value, path: pathname }}>
        <DraftForm draft={draft} notes={!isJson && Content === FileStep ? openNotes(draft.value, guessed) : []}>
          {isJson ? (
            <JsonEditor key={String(draft.isRestored)} onBroken={setJsonBroken} />
          ) : (
            <ErrorBoundary resetKeys={[step]} fallback={<Alert type="warning" showIcon title={misshapenText} />}>
              <div className="stack">
                <Content />
              </div>
            </ErrorBoundary>
          )}
        </DraftForm>
      </JobFormContext>
      <div className="wizard-buttons">
        {!isJson && step > 0 && <Button onClick={() => goTo(step - 1)}>{t("Back", "上一步")}</Button>}
        {!isLast && (
          <Button
            type={saved ? "default" : "primary"}
            loading={advance.isPending}
            onClick={() => advance.mutate(step + 1)}
          >
            {t("Next", "下一步")}
          </Button>
        )}
        {(isLast || saved) && (
          <Button type="primary" disabled={isJsonBroken} loading={save.isPending} onClick={() => save.mutate()}>
            {saved ? words.save : t("Create the job", "创建任务")}
          </Button>
        )}
      </div>
    </WizardContext>
  );
}
