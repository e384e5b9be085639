import type { Job, TargetColumn, Violation } from "@/api/schema";
import { formatList } from "@/text/format";
import { t } from "@/text/language";

import { isSameName } from "../file/columns";
import { leftOut, pairsOf } from "./pairs";

const has = (names: string[], wanted: string) => names.some((name) => isSameName(name, wanted));

/**
 * Why a run would fail to put the file's columns into the target's. `sources` is empty while the file's are unknown,
 * and `targets` absent for a target that takes any.
 */
export function misfits(job: Job, sources: string[], targets?: TargetColumn[]): Violation[] {
  const found: Violation[] = [];
  const pairs = pairsOf(job, sources, targets);
  const targetNames = targets?.map(({ name }) => name);
  const writer = "table" in job.writer ? job.writer : undefined;
  const refuse = (pointer: string, names: string[], detail: (list: string) => string) => {
    if (names.length > 0) {
      found.push({ pointer, detail: detail(formatList(names)) });
    }
  };
  if (pairs.length === 0) {
    return found;
  }

  if (Array.isArray(job.mapping)) {
    for (const [index, { from, to }] of pairs.entries()) {
      refuse(`/mapping/${index}/from`, sources.length > 0 && !has(sources, from) ? [from] : [], (name) =>
        t(`The file has no column ${name}`, `文件中没有字段 ${name}`),
      );
      refuse(`/mapping/${index}/to`, targetNames && to && !has(targetNames, to) ? [to] : [], (name) =>
        t(`The table has no column ${name}`, `目标表中没有字段 ${name}`),
      );
    }
  } else {
    const stranded = pairs.filter(({ to }) => !to).map(({ from }) => from);
    refuse("/mapping", stranded, (list) =>
      t(
        `The table has no place for ${list}. Map by hand to place them or leave them out.`,
        `目标表中没有 ${list} 的对应字段。请改用手动映射，为其指定目标或将其舍弃。`,
      ),
    );
  }
  // An upsert may be meant to update some columns of rows that are all there.
  const required = writer?.writeMode === "upsert" ? [] : (targets?.filter((column) => column.required) ?? []);
  refuse(
    "/mapping",
    leftOut(
      required.map(({ name }) => name),
      pairs,
      "to",
    ),
    (list) =>
      t(
        `Nothing fills ${list}, which the table requires (NOT NULL, with no default). Map a column to it, or add a constant.`,
        `目标表的必填字段 ${list}（NOT NULL 且无默认值）没有来源。请为其映射字段，或添加常量字段。`,
      ),
  );
  const keys = writer?.keys?.filter((key) => key !== "*") ?? [];
  refuse("/writer/keys", leftOut(keys, pairs, "to"), (list) =>
    t(`A key must be among the columns that are loaded, and ${list} is not`, `主键 ${list} 不在要加载的字段之中`),
  );
  return found;
}
