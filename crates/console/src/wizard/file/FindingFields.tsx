import { Select } from "antd";

import type { OnlyNew, OnNoFiles } from "@/api/schema";
import { ChoiceField, optionsOf } from "@/forms/ChoiceField";
import { Field } from "@/forms/Field";
import { FlagField } from "@/forms/FlagField";
import { ListField } from "@/forms/ListField";
import { More } from "@/forms/More";
import { PasswordField } from "@/forms/PasswordField";
import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";
import { compressionNames } from "@/text/names";

import { useWizard } from "../context";

const noFilesChoices: Record<OnNoFiles, string> = { fail: t("Fail", "运行失败"), succeed: t("Succeed", "视为成功") };

const repeatChoices = {
  again: t("Load them again", "再次加载"),
  file: t("Skip them", "跳过"),
  set: t("Reload all if any is new", "有新文件时全部重新加载"),
};

const afterLoadChoices = {
  keep: t("Leave the files", "保留文件"),
  move: t("Move the files", "移动文件"),
  delete: t("Delete the files", "删除文件"),
};

export function FindingFields() {
  const { job, saved, set } = useWizard();
  return (
    <More title={t("Choosing, unpacking and tidying files", "文件筛选、解压与归档")}>
      <ListField at="/reader/include" placeholder="*.csv" />
      <ListField at="/reader/exclude" />
      <ChoiceField at="/reader/onNoFiles" choices={noFilesChoices} fallback="fail" />
      <TextField at="/reader/stableFor" placeholder={t("Such as 2m", "例如 2m")} />
      <ChoiceField at="/reader/compress" choices={compressionNames} fallback="auto" />
      <ListField at="/reader/entryFilter" placeholder="*.csv *.txt *.tsv *.dat" />
      <PasswordField at="/reader/archivePassword" isStored={saved?.secretsSet.includes("archivePassword")} />
      <Field<OnlyNew> at="/reader/onlyNew">
        {(field) => (
          <Select
            {...field.input}
            options={optionsOf(repeatChoices)}
            value={field.value === true ? "file" : field.value || "again"}
            onChange={(choice: keyof typeof repeatChoices) => field.set(choice === "again" ? false : choice)}
          />
        )}
      </Field>
      <ChoiceField
        at="/reader/afterLoad/action"
        choices={afterLoadChoices}
        fallback="keep"
        onChoose={(action) => set("/reader/afterLoad", action === "keep" ? undefined : { action })}
      />
      {job.reader.afterLoad?.action === "move" && (
        <TextField at="/reader/afterLoad/to" placeholder="/done/{TX_DATE}" required mono />
      )}
      <FlagField at="/reader/recursive" fallback wide />
    </More>
  );
}
