import type { FileWriteMode, FileWriter } from "@/api/schema";
import { ChoiceField } from "@/forms/ChoiceField";
import { DelimiterField } from "@/forms/DelimiterField";
import { EncodingField } from "@/forms/EncodingField";
import { FlagField } from "@/forms/FlagField";
import { More } from "@/forms/More";
import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";
import { compressionNames, fileFormatNames } from "@/text/names";

import { UploadFields } from "./UploadFields";

const modes: Record<FileWriteMode, string> = {
  append: t("Add a file", "追加新文件"),
  nonConflict: t("Fail if it exists", "已存在则报错"),
  replace: t("Replace the file", "替换同名文件"),
  overwrite: t("Replace it and its siblings", "覆盖同前缀文件"),
};

const effects: Record<FileWriteMode, string> = {
  append: t("A taken name gets __2, __3 and so on.", "重名时依次加上 __2、__3。"),
  nonConflict: t("Nothing is ever replaced.", "不会改动任何已有文件。"),
  replace: t("Only that one name.", "只替换这一个文件。"),
  overwrite: t("Removes every file that starts with its name.", "删除所有以该文件名开头的文件。"),
};

export function FileWriterFields({ writer }: { writer: FileWriter }) {
  return (
    <>
      <div className="fields">
        <TextField at="/writer/path" placeholder="/out/{TX_DATE}/orders.csv" required mono wide />
        <ChoiceField
          at="/writer/writeMode"
          choices={modes}
          fallback="append"
          hint={effects[writer.writeMode ?? "append"]}
        />
        <ChoiceField at="/writer/fileFormat" choices={fileFormatNames} fallback="csv" />
        <DelimiterField at="/writer/fieldDelimiter" />
        <EncodingField at="/writer/encoding" />
        <FlagField at="/writer/header" />
        <FlagField at="/writer/successMarker" enables={{ path: "" }} />
        {writer.successMarker && <TextField at="/writer/successMarker/path" required mono wide />}
      </div>
      <More title={t("Compression, nulls and dates", "压缩、空值与日期")}>
        <ChoiceField at="/writer/compress" choices={compressionNames} fallback="auto" />
        <TextField at="/writer/nullFormat" placeholder="\N" keepsEmpty mono />
        <TextField at="/writer/dateFormat" placeholder="yyyy-MM-dd HH:mm:ss" />
        <ChoiceField at="/writer/lineDelimiter" choices={{ "\n": "LF", "\r\n": "CRLF" }} fallback={"\n"} />
      </More>
      <UploadFields writer={writer} />
    </>
  );
}
