import { Select } from "antd";

import type { FileWriter } from "@/api/schema";
import { optionsOf } from "@/forms/ChoiceField";
import { Field } from "@/forms/Field";
import { More } from "@/forms/More";
import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";

const ways = {
  rename: t("Under a hidden name, then rename", "先写隐藏文件，再改名"),
  tempSuffix: t("With a temporary suffix, then rename", "先加临时后缀，再改名"),
  tempFolder: t("Into a temporary folder, then move", "先写入临时目录，再移动"),
  direct: t("Directly, under its final name", "直接以最终文件名上传"),
};

type Way = keyof typeof ways;

const usualValues: Record<Way, FileWriter["upload"]> = {
  rename: undefined,
  tempSuffix: { tempSuffix: ".part" },
  tempFolder: { tempFolder: "/tmp" },
  direct: "direct",
};

const directHint = t(
  "An upload that is cut off is never sent again by itself: the run asks you what the receiver got.",
  "上传中断后不会自动重发，需要您确认对方收到了什么。",
);

function wayOf(upload: FileWriter["upload"]): Way {
  if (!upload || typeof upload === "string") {
    return upload ?? "rename";
  }
  return "tempSuffix" in upload ? "tempSuffix" : "tempFolder";
}

export function UploadFields({ writer }: { writer: FileWriter }) {
  const way = wayOf(writer.upload);
  return (
    <More title={t("Servers that allow no rename or no dot names", "不允许改名或隐藏文件的服务器")}>
      <Field<FileWriter["upload"]> at="/writer/upload" hint={way === "direct" && directHint} shallow>
        {({ set, input }) => (
          <Select<Way>
            {...input}
            options={optionsOf(ways)}
            popupMatchSelectWidth={false}
            value={way}
            onChange={(chosen) => set(usualValues[chosen])}
          />
        )}
      </Field>
      {way.startsWith("temp") && <TextField at={`/writer/upload/${way}`} required mono />}
    </More>
  );
}
