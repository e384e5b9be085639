import type { Job, Mapping, MappingPair, MappingRule, TargetColumn } from "@/api/schema";
import { isQuery } from "@/jobs/job";

import { isSameName, listedColumns } from "../file/columns";
import { namesFields } from "../file/formats";

/** The job's mapping, or the one that the daemon would assume. */
export function mappingOf({ mapping, reader }: Job): Mapping {
  const listed = listedColumns(reader);
  const hasNames =
    listed.length > 0 ? listed.some((column) => column.name ?? column.header) : isQuery(reader) || namesFields(reader);
  return mapping ?? (hasNames ? "byName" : "byPosition");
}

/** Where a rule sends each column. `to` is empty where it finds no place. Without `targets`, the target is new. */
export function pairsByRule(rule: MappingRule, sources: string[], targets?: string[]): MappingPair[] {
  return sources.map((from, position) => {
    if (!targets) {
      return { from, to: from };
    }
    const namesake = targets.find((to) => to === from) ?? targets.find((to) => isSameName(to, from));
    return { from, to: (rule === "byPosition" ? targets[position] : namesake) ?? "" };
  });
}

/** Where the job sends each of `sources`, whether by a rule or by hand. */
export function pairsOf(job: Job, sources: string[], targets?: TargetColumn[]): MappingPair[] {
  const mapping = mappingOf(job);
  return Array.isArray(mapping)
    ? mapping
    : pairsByRule(
        mapping,
        sources,
        targets?.map(({ name }) => name),
      );
}

export function leftOut(names: string[], pairs: MappingPair[], side: keyof MappingPair): string[] {
  const used = new Set(pairs.map((pair) => pair[side].toLowerCase()));
  return names.filter((name) => !used.has(name.toLowerCase()));
}
