import { Select } from "antd";

import { Field } from "@/forms/Field";
import { FlagField } from "@/forms/FlagField";
import { ListField } from "@/forms/ListField";
import { More } from "@/forms/More";
import { NumberField } from "@/forms/NumberField";
import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";

import { useWizard } from "../context";
import { type FormatKey, formatOf, isDelimited, usesKey } from "./formats";
import { usesTextParser } from "./parser";

const escapeModes = [
  { value: 1, label: t("Doubled", "连写两个引号") },
  { value: 2, label: t("Doubled, or after a backslash", "连写两个，或用反斜杠") },
];

const lineBreaks = [
  { value: "usual", label: t("Dirty if the lines look like records", "各行都像记录时视为脏数据") },
  { value: "true", label: t("Part of the value", "属于字段内容") },
  { value: "false", label: t("The record's end", "结束该记录") },
];

export function ParserFields() {
  const { reader } = useWizard().job;
  const format = formatOf(reader);
  const uses = (key: FormatKey) => usesKey(format, key);
  const isSplit = isDelimited(format);
  const isCsv = isSplit && !usesTextParser(reader);
  const at = isCsv ? "/reader/csvReaderConfig" : "/reader/textReaderConfig";
  return (
    <More title={t("Parser options", "解析选项")}>
      {isSplit && <TextField at={`${at}/textQualifier`} placeholder={'"'} mono />}
      {uses("recordLength") && (
        <NumberField at="/reader/recordLength" hint={t("For a file with no line ends.", "用于没有换行符的文件。")} />
      )}
      {isCsv && (
        <>
          <Field<number> at={`${at}/escapeMode`}>
            {({ value, set, input }) => (
              <Select
                {...input}
                popupMatchSelectWidth={false}
                options={escapeModes}
                value={value ?? 1}
                onChange={(mode) => set(mode)}
              />
            )}
          </Field>
          <TextField at={`${at}/recordDelimiter`} placeholder={t("A line break", "换行符")} />
          <Field<boolean> at={`${at}/multiline`}>
            {({ value, set, input }) => (
              <Select
                {...input}
                popupMatchSelectWidth={false}
                options={lineBreaks}
                value={String(value ?? "usual")}
                onChange={(choice) => set(choice === "usual" ? undefined : choice === "true")}
              />
            )}
          </Field>
        </>
      )}
      <ListField at="/reader/nullFormat" placeholder="\N" hint={t("Enter after each.", "每项后按回车。")} />
      {uses("skipFooter") && (
        <>
          <TextField
            at="/reader/recordFilter"
            placeholder={t("Such as ^D", "例如 ^D")}
            hint={t("A regular expression.", "正则表达式。")}
            mono
          />
          <NumberField at="/reader/skipFooter" placeholder={0} />
          <TextField
            at="/reader/footerPattern"
            placeholder="^TOTAL"
            hint={t(
              "A regular expression. That line and all after it are dropped.",
              "正则表达式。该行及其后各行都将跳过。",
            )}
            mono
          />
          <TextField at="/reader/commentPrefix" placeholder={t("Such as #", "例如 #")} mono />
        </>
      )}
      {uses("fieldCount") && <NumberField at="/reader/fieldCount" placeholder={t("As in the first", "与首条相同")} />}
      <TextField at="/reader/decimalSeparator" placeholder="." mono />
      <TextField at="/reader/groupSeparator" mono />
      <div className="fields three wide">
        {isSplit && (
          <>
            <FlagField at={`${at}/useTextQualifier`} fallback={isCsv} />
            <FlagField at={`${at}/trimWhitespace`} fallback={isCsv} />
            <FlagField at={`${at}/skipEmptyRecords`} fallback />
            <FlagField at={`${at}/caseSensitive`} fallback />
            <FlagField at="/reader/quotedNull" />
          </>
        )}
        {uses("allowTotalsRow") && <FlagField at="/reader/allowTotalsRow" />}
        {uses("ignoreOtherRecords") && <FlagField at="/reader/ignoreOtherRecords" />}
        {uses("allowMissingFields") && <FlagField at="/reader/allowMissingFields" />}
        <FlagField at="/reader/allowExtraFields" />
        {isCsv && <FlagField at={`${at}/safetySwitch`} />}
      </div>
    </More>
  );
}
