import type { FileWriteMode, FileWriter, WidthUnit, WriterFormat } from "@/api/schema";
import { ChoiceField } from "@/forms/ChoiceField";
import { DelimiterField } from "@/forms/DelimiterField";
import { valueAt } from "@/forms/draft";
import { EncodingField } from "@/forms/EncodingField";
import { Field } from "@/forms/Field";
import { FlagField } from "@/forms/FlagField";
import { More } from "@/forms/More";
import { numberListNotation } from "@/forms/notations";
import { NumberField } from "@/forms/NumberField";
import { TextField } from "@/forms/TextField";
import { TypedInput } from "@/forms/TypedInput";
import { t } from "@/text/language";
import { compressionNames } from "@/text/names";

import { useWizard } from "../context";
import { listedColumns } from "../file/columns";
import { WriterPgpFields } from "../PgpFields";
import { useColumnNames } from "../queries";
import { DecimalTypeFields } from "./DecimalTypeFields";
import { type FormatKey, formatKeys, hasKey, isSet, outputFormat } from "./outputFormat";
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

const formats: Record<WriterFormat, string> = {
  auto: t("By the extension", "按扩展名"),
  csv: "CSV",
  text: t("Plain text", "纯文本"),
  zip: t("CSV in a zip", "Zip 压缩的 CSV"),
  fixed: t("Fixed width", "定长文本"),
  jsonl: "JSON Lines",
  json: "JSON",
  excel: "Excel (.xlsx)",
  parquet: "Parquet",
};

const widthUnits: Record<WidthUnit, string> = { bytes: t("Bytes", "字节"), characters: t("Characters", "字符") };

const lineEnds = { "\n": "LF", "\r\n": "CRLF" };

const footerHint = t(
  "It may hold dates, {count} and {sum:amount}. {count:6} pads with zeros.",
  "可使用日期、{count}（记录数）和 {sum:字段名}（合计）。{count:6} 表示左侧补零至 6 位。",
);

export function FileWriterFields({ writer }: { writer: FileWriter }) {
  const { draft, job, set } = useWizard();
  const format = outputFormat(writer);
  // A key that is left from another name's format stays in sight, so that it can be put right.
  const shows = (key: FormatKey) => hasKey(format, key) || isSet(writer, key);
  const { names } = useColumnNames();
  const written = Array.isArray(job.mapping) ? job.mapping.map(({ to }) => to) : names;

  /** Sets aside the keys that the new format would refuse, and brings back its own. */
  function chooseFormat(fileFormat: WriterFormat) {
    const next = outputFormat({ ...writer, fileFormat });
    const uses = [
      ...formatKeys.map((key) => ({ at: `/writer/${key}`, isUsed: hasKey(next, key) })),
      ...listedColumns(job.reader).map((_, position) => ({
        at: `/reader/column/${position}/sqlType`,
        isUsed: next === "parquet",
      })),
    ];
    for (const { at, isUsed } of uses) {
      const value = valueAt(job, at);
      if (!isUsed && value !== undefined) {
        draft.setAside(at, value);
        set(at, undefined);
      } else if (isUsed && value === undefined) {
        set(at, draft.aside[at]);
        draft.setAside(at, undefined);
      }
    }
    set("/writer/fileFormat", fileFormat);
  }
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
        <ChoiceField
          at="/writer/fileFormat"
          choices={formats}
          fallback="auto"
          hint={(writer.fileFormat ?? "auto") === "auto" && formats[format]}
          onChoose={chooseFormat}
        />
        {shows("fieldDelimiter") && <DelimiterField at="/writer/fieldDelimiter" />}
        {shows("encoding") && <EncodingField at="/writer/encoding" />}
        {shows("sheet") && <TextField at="/writer/sheet" placeholder="Sheet1" />}
        {shows("widths") && (
          <Field<number[]> at="/writer/widths" hint={written.join(", ")} required wide>
            {({ typed }) => <TypedInput {...typed} notation={numberListNotation} placeholder="6, 10, 9" />}
          </Field>
        )}
        {shows("widthUnit") && <ChoiceField at="/writer/widthUnit" choices={widthUnits} fallback="bytes" />}
        {shows("impliedScale") && (
          <NumberField
            at="/writer/impliedScale"
            hint={t("With 2, 123.45 is written as 12345.", "填 2 时，123.45 写为 12345。")}
          />
        )}
        <DecimalTypeFields isParquet={format === "parquet"} />
        {shows("header") && <FlagField at="/writer/header" />}
        <FlagField at="/writer/successMarker" enables={{ path: "" }} />
        {writer.successMarker && <TextField at="/writer/successMarker/path" required mono wide />}
      </div>
      <WriterPgpFields />
      <More title={t("Compression, nulls and dates", "压缩、空值与日期")}>
        <ChoiceField
          at="/writer/compress"
          choices={compressionNames}
          fallback="auto"
          hint={format === "parquet" && t("Of the pages. By default Snappy.", "数据页的压缩方式，默认为 Snappy。")}
        />
        {shows("nullFormat") && <TextField at="/writer/nullFormat" placeholder="\N" keepsEmpty mono />}
        {shows("dateFormat") && <TextField at="/writer/dateFormat" placeholder="yyyy-MM-dd HH:mm:ss" />}
        {shows("lineDelimiter") && (
          <ChoiceField<string>
            at="/writer/lineDelimiter"
            choices={format === "fixed" ? { ...lineEnds, "": t("None", "无") } : lineEnds}
            fallback={"\n"}
          />
        )}
      </More>
      <UploadFields writer={writer} />
      {(shows("headerLine") || shows("footerLine")) && (
        <More title={t("Header and trailer lines", "文件头与文件尾")}>
          <TextField at="/writer/headerLine" placeholder="H{TX_DATE:yyyyMMdd}" mono wide />
          <TextField at="/writer/footerLine" placeholder="T,{count},{sum:amount}" hint={footerHint} mono wide />
        </More>
      )}
    </>
  );
}
