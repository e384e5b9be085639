import { api, problemOf, refusal } from "@/api/client";
import type { Job, Violation } from "@/api/schema";
import { nameTaken } from "@/forms/draft";
import { t } from "@/text/language";

import { EndsStep } from "./ends/EndsStep";
import { FileStep } from "./file/FileStep";
import { MappingStep } from "./mapping/MappingStep";
import { RulesStep } from "./rules/RulesStep";
import { stepOf } from "./stepKeys";

export const steps = [
  {
    title: t("Source and target", "来源与目标"),
    Content: EndsStep,
  },
  { title: t("File", "文件"), Content: FileStep },
  { title: t("Mapping", "字段映射"), Content: MappingStep },
  { title: t("Rules", "调度与规则"), Content: RulesStep },
] as const;

async function violationsOf(body: Job): Promise<Violation[]> {
  try {
    await api.POST("/api/v1/validate-job", { body });
    return [];
  } catch (error) {
    const violations = problemOf(error)?.errors;
    if (!violations) {
      throw error;
    }
    return violations;
  }
}

/** Throws what the API has against the steps up to `step`. Later ones are not filled in yet. */
export async function checkThrough(step: number, job: Job, takenNames: string[]): Promise<void> {
  const violations = (await violationsOf(job)).filter((violation) => stepOf(violation) <= step);
  if (takenNames.includes(job.name)) {
    violations.push(nameTaken);
  }
  if (violations.length > 0) {
    throw refusal(violations);
  }
}
