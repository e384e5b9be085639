import type { Job } from "@/api/schema";
import { isQuery } from "@/jobs/job";
import { t } from "@/text/language";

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

// The JSON view can leave a job without its reader.
export const stepsOf = ({ reader }: Partial<Job>) => (reader && isQuery(reader) ? querySteps : steps);
