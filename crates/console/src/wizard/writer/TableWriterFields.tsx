import type { CommitScope, TableWriteMode, TableWriter } from "@/api/schema";
import { ChoiceField } from "@/forms/ChoiceField";
import { FlagField } from "@/forms/FlagField";
import { ListField } from "@/forms/ListField";
import { More } from "@/forms/More";
import { SuggestField } from "@/forms/SuggestField";
import { TextsField } from "@/forms/TextsField";
import { Failure } from "@/parts/Failure";
import { t } from "@/text/language";

import { useWizard } from "../context";
import { useColumnNames, useTables } from "../queries";

const modes: Record<TableWriteMode, string> = {
  append: t("Append", "追加"),
  overwrite: t("Replace all rows", "覆盖全表"),
  upsert: t("Update by key, else insert", "按主键更新或插入"),
};

const scopes: Record<CommitScope, string> = {
  run: t("The whole run at once", "整次运行一起提交"),
  file: t("File by file", "逐个文件提交"),
};

export function TableWriterFields({ writer }: { writer: TableWriter }) {
  const { set } = useWizard();
  const { all, chosen, error } = useTables();
  const { names } = useColumnNames();
  const isMissing = all && !chosen && writer.table && !writer.table.includes("{");
  const missingText = writer.createTable
    ? t("A new table: the first run creates it.", "新表，将在首次运行时创建。")
    : t("There is no such table yet.", "该表目前不存在。");
  const keyNames = chosen?.columns.map(({ name }) => name) ?? names;

  function chooseMode(mode: TableWriteMode) {
    set("/writer/writeMode", mode);
    if (mode !== "upsert" && !writer.createTable) {
      set("/writer/keys", undefined);
    }
  }
  return (
    <>
      <div className="form-problems">{error && <Failure error={error} />}</div>
      <div className="fields">
        <SuggestField
          at="/writer/table"
          required
          suggestions={all?.map(({ name }) => name) ?? []}
          hint={isMissing ? missingText : undefined}
        />
        <ChoiceField at="/writer/writeMode" choices={modes} fallback="append" onChoose={chooseMode} />
        {(writer.writeMode === "upsert" || Boolean(writer.keys?.length)) && (
          <ListField at="/writer/keys" options={keyNames.map((value) => ({ value }))} />
        )}
        <FlagField at="/writer/createTable" wide />
      </div>
      <More title={t("SQL and commits", "SQL 与提交方式")}>
        <TextsField at="/writer/preSql" placeholder="delete from orders where data_date = '{TX_DATE}'" />
        <TextsField at="/writer/postSql" />
        <ChoiceField at="/writer/commit" choices={scopes} fallback="run" />
        <FlagField at="/writer/allowRounding" wide />
      </More>
    </>
  );
}
