// The fields of one column, as cells of its row.

import { Flex, Input, Select } from "antd";
import { pick } from "es-toolkit";

import type { Column, ColumnType, Meta, ReaderFormat } from "@/api/schema";
import { ChoiceField, optionsOf } from "@/forms/ChoiceField";
import { type Binding, Field } from "@/forms/Field";
import { FlagField } from "@/forms/FlagField";
import { ListField } from "@/forms/ListField";
import { NumberField } from "@/forms/NumberField";
import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";
import { columnTypeNames, words } from "@/text/names";

import { useWizard } from "../context";
import type { Row } from "../RowsEditor";
import {
  isNumber,
  isSameName,
  listedColumns,
  nameOf,
  type Origin,
  ORIGIN_KEYS,
  originOf,
  TYPE_KEYS,
  withOrigin,
  withType,
} from "./columns";
import { formatOf, isJson } from "./formats";
import { fieldOf } from "./guessed";
import { setLayout, withColumnName } from "./layout";

const origins: Record<Origin, string> = {
  header: t("The field headed", "表头名称"),
  index: t("Field number", "第几个字段"),
  width: t("Start and width", "起始位置与宽度"),
  pointer: t("The JSON pointer", "JSON 指针"),
  value: t("A constant", "常量"),
  meta: t("The record's", "记录信息"),
};

const facts: Record<Meta, string> = {
  file: t("File", "文件名"),
  line: t("Line number", "行号"),
  runId: t("Run ID", "运行 ID"),
};

function fieldOrigins(format: ReaderFormat): Origin[] {
  if (format === "fixed") {
    return ["width"];
  }
  return isJson(format) ? ["header", "pointer"] : ["header", "index"];
}

export const originTitle = t("Comes from", "取值来源");

export function ColumnName({ at, item: column, position }: Row<Column>) {
  const { job, set } = useWizard();
  // Pairs follow a column by its name, so two columns must not share one even between two keys.
  function rename(text: string, { typed }: Binding<string>) {
    const layout = withColumnName(job, position, text || undefined);
    const names = layout.columns.map(nameOf);
    if (names.filter((name) => isSameName(name, names[position] ?? "")).length > 1) {
      typed.onUnreadable(text, t("Another column has this name", "已有同名字段"));
    } else {
      setLayout(set, layout);
    }
  }
  return (
    <Field<string> at={`${at}/name`} label={words.name} bare>
      {(binding) => (
        <Input
          {...binding.input}
          autoComplete="off"
          spellCheck={false}
          placeholder={column.header ?? `c${position}`}
          value={binding.typed.unreadable ?? binding.value}
          onChange={({ target }) => rename(target.value, binding)}
        />
      )}
    </Field>
  );
}

export function ColumnTypeField({ at, item: column, position }: Row<Column>) {
  const { draft, set, guessed, setGuessed } = useWizard();
  const asideKey = (type: ColumnType = "string") => `column:${nameOf(column, position)}:${type}`;
  function choose(type: ColumnType) {
    const field = guessed ? fieldOf(column, guessed) : -1;
    const asGuessed = guessed && listedColumns(guessed.reader)[field];
    const earlier = draft.aside[asideKey(type)] ?? (asGuessed?.type === type ? pick(asGuessed, TYPE_KEYS) : {});
    draft.setAside(asideKey(column.type), pick(column, TYPE_KEYS));
    set(at, { ...earlier, ...withType(column, type) });
    setGuessed(guessed && { ...guessed, retyped: [...guessed.retyped, field] });
  }
  return (
    <ChoiceField
      at={`${at}/type`}
      label={words.type}
      bare
      choices={columnTypeNames}
      fallback="string"
      onChoose={choose}
    />
  );
}

export function ColumnOrigin({ at, item: column, position }: Row<Column>) {
  const { draft, job, set } = useWizard();
  const origin = originOf(column);
  const offered = [origin, ...fieldOrigins(formatOf(job.reader)), "value", "meta"];
  const field = { at: `${at}/${origin}`, label: origins[origin], bare: true };
  const asideKey = (of: Origin) => `column:${nameOf(column, position)}:${of}`;
  function choose(chosen: Origin) {
    draft.setAside(asideKey(origin), pick(column, ORIGIN_KEYS));
    set(at, withOrigin(column, chosen, position, draft.aside[asideKey(chosen)] as Column | undefined));
  }
  return (
    <div style={{ display: "grid", gridTemplateColumns: "160px minmax(120px, 1fr)", alignItems: "start", gap: 6 }}>
      <Select
        aria-label={originTitle}
        options={optionsOf(origins).filter(({ value }) => offered.includes(value))}
        value={origin}
        onChange={choose}
      />
      {origin === "header" && <TextField {...field} placeholder={column.name ?? undefined} />}
      {origin === "index" && <NumberField {...field} countsFrom={1} required />}
      {origin === "width" && (
        <Flex gap={6}>
          <NumberField at={`${at}/start`} bare placeholder={t("Next", "紧接")} />
          <NumberField at={`${at}/width`} bare required />
        </Flex>
      )}
      {origin === "pointer" && <TextField {...field} required mono />}
      {origin === "value" && <TextField {...field} required />}
      {origin === "meta" && <ChoiceField {...field} choices={facts} onEdit={() => set(`${at}/pattern`, undefined)} />}
    </div>
  );
}

export const DETAIL_KEYS = [
  "strip",
  "nullFormat",
  "decimalSeparator",
  "groupSeparator",
  "impliedScale",
  "pattern",
] as const;

/** What few columns need. */
export function ColumnDetails({ at, item: column }: Row<Column>) {
  const hasSeparators = isNumber(column.type) || Boolean(column.decimalSeparator ?? column.groupSeparator);
  const asInReader = t("As for the file", "与文件设置相同");
  return (
    <div className="fields">
      <ListField
        at={`${at}/strip`}
        split={(text) => [text.replaceAll("\\t", "\t")]}
        hint={t("Such as ¥. Enter after each; \\t is a tab.", "例如 ¥。每项后按回车，\\t 代表制表符。")}
      />
      <ListField at={`${at}/nullFormat`} placeholder={asInReader} />
      {(column.type === "decimal" || column.type === "double") && (
        <NumberField at={`${at}/impliedScale`} hint={t("With 2, 12345 is 123.45.", "设为 2 时，12345 即 123.45。")} />
      )}
      {column.meta === "file" && (
        <TextField
          at={`${at}/pattern`}
          placeholder={String.raw`orders_(\w+)_`}
          hint={t("A regular expression's first group.", "取正则表达式的第一个分组。")}
          mono
        />
      )}
      {["header", "pointer"].includes(originOf(column)) && <FlagField at={`${at}/optional`} />}
      {hasSeparators && (
        <>
          <TextField at={`${at}/decimalSeparator`} placeholder={asInReader} mono />
          <TextField at={`${at}/groupSeparator`} placeholder={asInReader} mono />
        </>
      )}
    </div>
  );
}
