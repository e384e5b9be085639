import { useQuery } from "@tanstack/react-query";

import { tables } from "@/api/queries";
import type { CommitScope, TableWriteMode, TableWriter } from "@/api/schema";
import { ChoiceField } from "@/forms/ChoiceField";
import { switchVariant } from "@/forms/draft";
import { FlagField } from "@/forms/FlagField";
import { ListField, splitAtCommas } from "@/forms/ListField";
import { More } from "@/forms/More";
import { SuggestField } from "@/forms/SuggestField";
import { TextsField } from "@/forms/TextsField";
import { t } from "@/text/language";

import { useWizard } from "../context";
import { pairsOf } from "../mapping/pairs";
import { useColumnNames } from "../queries";
import { TableWarnings } from "./TableWarnings";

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
  const { draft, job, set, table } = useWizard();
  const listed = useQuery({ ...tables(writer.dataSource), enabled: Boolean(writer.dataSource) }).data;
  const { names } = useColumnNames();
  const keyNames = table.columns?.map(({ name }) => name) ?? pairsOf(job, names).map(({ to }) => to);
  const count = table.columns?.length ?? 0;
  const tableHints: Partial<Record<typeof table.state, string>> = {
    asking: t("Asking the database…", "正在查询数据库…"),
    present: t(`This table exists. Its columns: ${count}.`, `该表已存在，共 ${count} 个字段。`),
    missing: writer.createTable
      ? t("A new table: the first run creates it.", "新表，将在首次运行时创建。")
      : t("There is no such table yet.", "该表目前不存在。"),
  };

  // Keys that nothing uses would be refused.
  function chooseMode(mode: TableWriteMode) {
    const roleOf = (of?: TableWriteMode) => (of === "upsert" || writer.createTable ? "used" : "idle");
    set("/writer/writeMode", mode);
    switchVariant(draft, "/writer/keys", { from: roleOf(writer.writeMode), to: roleOf(mode) }, undefined);
  }
  return (
    <>
      <div className="form-problems">
        <TableWarnings />
      </div>
      <div className="fields">
        <SuggestField
          at="/writer/table"
          required
          suggestions={listed?.map(({ name }) => name) ?? []}
          hint={tableHints[table.state]}
        />
        <ChoiceField at="/writer/writeMode" choices={modes} fallback="append" onChoose={chooseMode} />
        {(writer.writeMode === "upsert" || Boolean(writer.keys?.length)) && (
          <ListField
            at="/writer/keys"
            options={keyNames.length > 0 ? keyNames.map((value) => ({ value })) : undefined}
            split={splitAtCommas}
          />
        )}
        {(writer.keys?.includes("*") === true || writer.replaceRows === true || writer.keepRows) && (
          <>
            <FlagField at="/writer/replaceRows" wide />
            <FlagField at="/writer/keepRows" wide />
          </>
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
