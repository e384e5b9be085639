import { Checkbox, Form } from "antd";
import { pick } from "es-toolkit";

import { switchVariant } from "@/forms/draft";
import { isCopy } from "@/jobs/job";
import { t } from "@/text/language";

import { useWizard } from "../context";

const hint = t("For PDFs, images and other files that hold no records.", "适用于 PDF、图片等不含记录的文件。");

/** A copy refuses every key about records, so those are set aside meanwhile. */
export function CopyFlag() {
  const { draft, job, set } = useWizard();
  const { reader, writer } = job;
  function tick(copies: boolean) {
    const change = copies ? { from: "records", to: "copy" } : { from: "copy", to: "records" };
    const files = pick(reader, ["dataSource", "path"]);
    switchVariant(draft, "/reader", change, copies ? { ...files, fileFormat: "binary" } : files);
    switchVariant(draft, "/mapping", change, undefined);
    set("/reader/dataSource", reader.dataSource);
    if ("path" in writer) {
      switchVariant(draft, "/writer", change, copies ? { path: "" } : { path: "", header: true });
      set("/writer/dataSource", writer.dataSource);
    }
  }
  if (!isCopy(reader) && !("path" in writer && "path" in reader)) {
    return null;
  }
  return (
    <Form.Item className="wide" extra={hint}>
      <Checkbox checked={isCopy(reader)} onChange={({ target }) => tick(target.checked)}>
        {t("Copy the files as they are", "原样复制文件")}
      </Checkbox>
    </Form.Item>
  );
}
