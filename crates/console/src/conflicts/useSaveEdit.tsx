import { App } from "antd";
import { isEqual } from "es-toolkit";

import { problemOf } from "@/api/client";
import type { Editable } from "@/api/editable";
import { type Draft, valueAt } from "@/forms/draft";
import { t } from "@/text/language";

import { ChangesTable } from "./ChangesTable";
import { differences, merge } from "./merge";

/** Times that a save starts over because yet another came between its read and its write. */
const RETRIES = 3;

/**
 * Saves an edit without undoing what others have saved since it began: their changes are shown, and merged in if the
 * user agrees. The function that it returns gives false if the user would rather go on editing.
 */
export function useSaveEdit<Document>(draft: Draft<Document>) {
  const { modal } = App.useApp();

  async function save(editable: Editable<Document>, mine: Document, base: Document, retries: number): Promise<boolean> {
    const { definition: theirs, replace } = await editable();
    const merged = merge(base, mine, theirs) as Document;
    const pointers = differences(base, theirs).filter((at) => !isEqual(valueAt(mine, at), valueAt(theirs, at)));
    if (pointers.length > 0) {
      const isAgreed = await modal.confirm({
        title: t("Someone else changed this while you were editing", "你编辑期间，其他人修改了此项"),
        content: <ChangesTable pointers={pointers} base={base} theirs={theirs} merged={merged} />,
        width: 760,
        okText: t("Merge and save", "合并并保存"),
        cancelText: t("Keep editing", "继续编辑"),
        // The Enter that submitted the form must not answer this too.
        focusable: { autoFocusButton: "cancel" },
      });
      if (!isAgreed) {
        return false;
      }
      draft.set("", merged);
    }
    try {
      await replace(merged);
      return true;
    } catch (error) {
      if (problemOf(error)?.status === 412 && retries > 0) {
        return save(editable, merged, theirs, retries - 1);
      }
      throw error;
    }
  }
  return (editable: Editable<Document>, mine: Document) => save(editable, mine, draft.base, RETRIES);
}
