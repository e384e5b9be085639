import { Card } from "antd";

import type { FileWriteMode } from "@/api/schema";
import { ChoiceField } from "@/forms/ChoiceField";
import { FlagField } from "@/forms/FlagField";
import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";

import { useWizard } from "../context";
import { DateOffer } from "../file/DateOffer";
import { FindingFields } from "../file/FindingFields";
import { markerBeside, moveMarker } from "../file/marker";
import { MarkerFields } from "../file/MarkerFields";
import { PathField } from "../file/PathField";
import { checksums } from "../file/ReconcileFields";
import { ReaderPgpFields, WriterPgpFields } from "../PgpFields";
import { UploadFields } from "../writer/UploadFields";
import { PackingField } from "./PackingField";

const replaces = t("Replace the file", "替换同名文件");
const modes: Record<Exclude<FileWriteMode, "overwrite">, string> = {
  append: t("Add a file", "追加新文件"),
  nonConflict: t("Fail if it exists", "已存在则报错"),
  replace: replaces,
};

const modeHint = t("For a file that has changed, or whose name is taken.", "文件有变化或重名时的处理方式。");

export function CopyStep() {
  const { job, set } = useWizard();
  const { reader, writer } = job;
  function pick(file: string) {
    set("/reader/path", file);
    moveMarker(job, file, set);
  }
  return (
    <>
      <Card title={t("What to copy", "复制哪些文件")}>
        <PathField onPick={pick} placeholder="/statements/{TX_DATE}" />
        <div className="form-problems">
          <DateOffer />
        </div>
        <div className="fields">
          <ChoiceField
            at="/reader/reconcile/checksum"
            choices={checksums}
            fallback="none"
            onChoose={(checksum) => set("/reader/reconcile", checksum === "none" ? undefined : { checksum })}
          />
          <FlagField at="/reader/successMarker" enables={{ path: markerBeside(reader.path) }} />
        </div>
        <MarkerFields />
        <ReaderPgpFields />
        <FindingFields />
      </Card>
      {"path" in writer && (
        <Card title={t("Where to write", "写入设置")}>
          <div className="fields">
            <TextField
              at="/writer/path"
              label={t("Output folder", "目标目录")}
              placeholder="/out/{TX_DATE}"
              required
              mono
              wide
            />
            <ChoiceField<string>
              at="/writer/writeMode"
              choices={writer.writeMode === "overwrite" ? { ...modes, overwrite: replaces } : modes}
              fallback="append"
              hint={modeHint}
            />
            <PackingField at="/writer/compress" />
            <FlagField at="/writer/successMarker" enables={{ path: "" }} />
            {writer.successMarker && <TextField at="/writer/successMarker/path" required mono wide />}
          </div>
          <WriterPgpFields />
          <UploadFields writer={writer} />
        </Card>
      )}
    </>
  );
}

export function NoMappingStep() {
  return (
    <Card>{t("Files are copied as they are, so there is nothing to map.", "文件将原样复制，无需字段映射。")}</Card>
  );
}
