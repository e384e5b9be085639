import { Alert, Button } from "antd";

import { problemOf } from "@/api/client";
import { t } from "@/text/language";

import { JobLinks } from "./JobLinks";
import { RunErrorAlert } from "./RunErrorAlert";

/** Whatever a request threw. */
export function Failure({ error, onRetry }: { error: unknown; onRetry?: () => unknown }) {
  const problem = problemOf(error);
  const retry = onRetry && problem?.status !== 404 && (
    <Button size="small" onClick={() => onRetry()}>
      {t("Try again", "重试")}
    </Button>
  );
  if (problem?.code) {
    return (
      <RunErrorAlert error={{ code: problem.code, message: problem.detail, hint: problem.hint ?? "" }} action={retry} />
    );
  }
  const prefix = problem?.status === 404 ? t("Not found: ", "未找到：") : "";
  const detail = <span className="verbatim">{prefix + (problem?.detail ?? String(error))}</span>;
  const jobs = problem?.jobs && <JobLinks jobs={problem.jobs} />;
  return <Alert type="error" showIcon title={detail} description={jobs} action={retry} />;
}
