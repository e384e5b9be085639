import { Select } from "antd";

import type { OnDuplicate, OnlyNew, OnNoFiles, OnRevised } from "@/api/schema";
import { ChoiceField, optionsOf } from "@/forms/ChoiceField";
import { switchVariant } from "@/forms/draft";
import { Field } from "@/forms/Field";
import { FlagField } from "@/forms/FlagField";
import { ListField, splitPatterns } from "@/forms/ListField";
import { More } from "@/forms/More";
import { PasswordField } from "@/forms/PasswordField";
import { TextField } from "@/forms/TextField";
import { isCopy } from "@/jobs/job";
import { t } from "@/text/language";
import { compressionNames } from "@/text/names";

import { useWizard } from "../context";
import { PackingField } from "../copy/PackingField";
import { USUAL_ENTRIES } from "./guessed";

const noFilesChoices: Record<OnNoFiles, string> = { fail: t("Fail", "运行失败"), succeed: t("Succeed", "视为成功") };

const repeatChoices = {
  again: t("Don't skip them", "不跳过"),
  file: t("Skip them", "跳过"),
  set: t("Reload all if any is new", "有新文件时全部重新加载"),
};

const repeatHint = t("A run that would append their rows twice fails.", "若会重复追加其记录，运行将失败。");

const revisedChoices: Record<OnRevised, string> = {
  fail: t("Fail", "运行失败"),
  load: t("Load it too", "照常加载"),
  skip: t("Skip it", "跳过"),
  replace: t("Replace its earlier rows", "替换该文件之前的记录"),
};

const replaceHint = t(
  "It needs a column that comes from the record's file.",
  "需要有一个取值来源为「记录信息：文件名」的字段。",
);

const duplicateChoices: Record<OnDuplicate | "usual", string> = {
  usual: t("Fail if rows would double", "会产生重复时失败"),
  fail: t("Always fail", "总是失败"),
  skip: t("Skip it", "跳过"),
  load: t("Load it too", "照常加载"),
};

const afterLoadChoices = {
  keep: t("Leave the files", "保留文件"),
  move: t("Move the files", "移动文件"),
  delete: t("Delete the files", "删除文件"),
};

export function FindingFields() {
  const { draft, job, saved, set } = useWizard();
  const copies = isCopy(job.reader);
  function chooseAfterLoad(action: keyof typeof afterLoadChoices) {
    const change = { from: job.reader.afterLoad?.action ?? "keep", to: action };
    switchVariant(draft, "/reader/afterLoad", change, action === "keep" ? undefined : { action });
  }
  return (
    <More title={t("Choosing, unpacking and tidying files", "文件筛选、解压与归档")}>
      <ListField at="/reader/include" split={splitPatterns} placeholder={copies ? "*.pdf" : "*.csv"} />
      <ListField at="/reader/exclude" split={splitPatterns} />
      <ChoiceField at="/reader/onNoFiles" choices={noFilesChoices} fallback="fail" />
      <TextField at="/reader/stableFor" placeholder={t("2s or 15s, for new files", "新文件 2s 或 15s")} />
      <TextField at="/reader/stableTimeout" placeholder="1h" />
      {copies ? (
        <PackingField at="/reader/compress" />
      ) : (
        <ChoiceField at="/reader/compress" choices={compressionNames} fallback="auto" />
      )}
      <ListField
        at="/reader/entryFilter"
        split={splitPatterns}
        placeholder={copies ? "*" : USUAL_ENTRIES.join(" ")}
        unset={copies ? USUAL_ENTRIES : undefined}
      />
      <PasswordField at="/reader/archivePassword" isStored={saved?.secretsSet.includes("archivePassword")} />
      {!copies && (
        <Field<OnlyNew> at="/reader/onlyNew" hint={!job.reader.onlyNew && repeatHint}>
          {(field) => (
            <Select<keyof typeof repeatChoices>
              {...field.input}
              options={optionsOf(repeatChoices)}
              value={field.value === true ? "file" : field.value || "again"}
              // Also when it is the same choice: `true`, which shows as `file`, is refused in some jobs.
              onSelect={(choice) => field.set(choice === "again" ? false : choice)}
            />
          )}
        </Field>
      )}
      <ChoiceField
        at="/reader/onRevised"
        choices={revisedChoices}
        fallback={copies ? "load" : "fail"}
        hint={job.reader.onRevised === "replace" && replaceHint}
      />
      <ChoiceField
        at="/reader/onDuplicate"
        choices={duplicateChoices}
        fallback={copies ? "load" : "usual"}
        onChoose={(choice) => set("/reader/onDuplicate", choice === "usual" ? undefined : choice)}
      />
      <ChoiceField
        at="/reader/afterLoad/action"
        choices={afterLoadChoices}
        fallback="keep"
        onChoose={chooseAfterLoad}
      />
      {job.reader.afterLoad?.action === "move" && (
        <TextField at="/reader/afterLoad/to" placeholder="/done/{TX_DATE}" required mono />
      )}
      <FlagField at="/reader/recursive" fallback wide />
    </More>
  );
}
