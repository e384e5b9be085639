import { isEqual, isPlainObject } from "es-toolkit";

import type { Change } from "@/api/schema";
import { NOTHING } from "@/text/format";
import { labelAt } from "@/text/labels";
import { t } from "@/text/language";

/** More than this many, as of a new job, are folded away. */
const SHOWN_AT_ONCE = 4;

const shown = (value: unknown): string =>
  value === null ? NOTHING : typeof value === "string" ? value : JSON.stringify(value);

function describe({ from, to }: Change): string {
  if (isEqual(from, to)) {
    return t("changed (a secret)", "已更改（敏感信息）");
  }
  return from === null ? shown(to) : `${shown(from)} → ${shown(to)}`;
}

/** A group of keys that was added whole, such as a new job's reader, reads better key by key than as JSON. */
function keyByKey(change: Change): Change[] {
  const { pointer, from, to } = change;
  const added =
    from === null && isPlainObject(to) ? Object.entries<unknown>(to).filter(([, value]) => value !== null) : [];
  return added.length === 0
    ? [change]
    : added.flatMap(([key, value]) => keyByKey({ pointer: `${pointer}/${key}`, from, to: value }));
}

export function ChangeList({ changes: given }: { changes: Change[] }) {
  const changes = given.flatMap(keyByKey);
  const lines = changes.map((change) => (
    <div key={change.pointer} className="verbatim">
      <span className="muted">{labelAt(change.pointer) ?? change.pointer}</span> {describe(change)}
    </div>
  ));
  return changes.length <= SHOWN_AT_ONCE ? (
    lines
  ) : (
    <details>
      <summary>{t(`${changes.length} settings`, `${changes.length} 项配置`)}</summary>
      {lines}
    </details>
  );
}
