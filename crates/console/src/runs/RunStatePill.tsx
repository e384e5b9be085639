import type { Run } from "@/api/schema";
import { Pill } from "@/parts/Pill";
import { t } from "@/text/language";
import { runStateNames } from "@/text/names";

import { isLate, toneOf } from "./run";

export const NO_FILE = t("No file", "无文件");

export function describeState(run: Run): string {
  const name = runStateNames[run.state];
  if (isLate(run)) {
    return name + t(", late", "，已延迟");
  }
  switch (toneOf(run)) {
    case "empty":
      return run.filesSkipped > 0 ? t("Nothing new", "无新文件") : NO_FILE;
    case "flawed":
      return name + (run.recordsDirty > 0 ? t(", some dirty", "，有脏数据") : t(", with warnings", "，有警告"));
    default:
      return name;
  }
}

export function RunStatePill({ run }: { run: Run }) {
  return <Pill tone={toneOf(run)}>{describeState(run)}</Pill>;
}
