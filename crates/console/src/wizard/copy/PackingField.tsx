import { omit } from "es-toolkit";

import { ChoiceField } from "@/forms/ChoiceField";
import { valueAt } from "@/forms/draft";
import { compressionNames } from "@/text/names";

import { useWizard } from "../context";

/** A copy packs and unpacks nothing unless it is told to, so `auto` and `none` are one choice. */
export function PackingField({ at }: { at: string }) {
  const plain = valueAt(useWizard().job, at) === "none" ? "none" : "auto";
  const choices = { [plain]: compressionNames.none, ...omit(compressionNames, ["auto", "none"]) };
  return <ChoiceField<string> at={at} choices={choices} fallback="auto" />;
}
