import type { Job } from "@/api/schema";
import { isCopy, isQuery } from "@/jobs/job";
import { t } from "@/text/language";

import { CopyStep, NoMappingStep } from "./copy/CopyStep";
import { EndsStep } from "./ends/EndsStep";
import { FileStep } from "./file/FileStep";
import { MappingStep } from "./mapping/MappingStep";
import { QueryStep } from "./query/QueryStep";
import { RulesStep } from "./rules/RulesStep";

export const steps = [
  { title: t("Source and target", "来源与目标"), Content: EndsStep },
  { title: t("File", "文件"), Content: FileStep },
  { title: t("Mapping", "字段映射"), Content: MappingStep },
  { title: t("Rules", "调度与规则"), Content: RulesStep },
] as const;

const querySteps = [steps[0], { title: t("Query", "查询"), Content: QueryStep }, steps[2], steps[3]] as const;

const copySteps = [
  steps[0],
  { ...steps[1], Content: CopyStep },
  { ...steps[2], Content: NoMappingStep },
  steps[3],
] as const;

export function stepsOf({ reader }: Partial<Job>) {
  // The JSON view can leave a job without its reader.
  if (!reader) {
    return steps;
  }
  if (isQuery(reader)) {
    return querySteps;
  }
  return isCopy(reader) ? copySteps : steps;
}
