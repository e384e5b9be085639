import { DownloadOutlined } from "@ant-design/icons";
import { useMutation } from "@tanstack/react-query";
import { Alert, Divider, Flex, Select } from "antd";

import { api, bodyOf, problemOf } from "@/api/client";
import type { MappingPair } from "@/api/schema";
import { ENCODINGS } from "@/forms/EncodingField";
import { ActionButton } from "@/parts/ActionButton";
import { Failure } from "@/parts/Failure";
import { FileButton } from "@/parts/FileButton";
import { t } from "@/text/language";
import { words } from "@/text/names";

async function download(mapping: MappingPair[]): Promise<void> {
  const file = await bodyOf(api.POST("/api/v1/mapping-template/write", { body: { mapping }, parseAs: "blob" }));
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "mapping.csv" });
  link.click();
  URL.revokeObjectURL(link.href);
}

async function read(file: File, encoding?: string): Promise<MappingPair[]> {
  const call = api.POST("/api/v1/mapping-template/read", {
    params: { query: { encoding } },
    headers: { "Content-Type": "text/csv" },
    // The file goes as its bytes, for the daemon to decode.
    body: "",
    bodySerializer: () => file,
  });
  return (await bodyOf(call)).mapping;
}

export function TemplateButtons({
  template,
  onRead,
}: {
  template: MappingPair[];
  onRead: (pairs: MappingPair[]) => void;
}) {
  const upload = useMutation({
    mutationFn: ({ file, encoding }: { file: File; encoding?: string }) => read(file, encoding),
    onSuccess: (pairs) => onRead(pairs),
  });
  const undecoded = problemOf(upload.error)?.errors?.some(({ pointer }) => pointer === "/encoding") && upload.variables;
  return (
    <>
      <Divider style={{ margin: 0 }} />
      <Flex gap={8} align="center" wrap>
        <span className="muted">
          {t("Many columns? Fill them in a spreadsheet:", "字段较多时，可在电子表格中填写：")}
        </span>
        <ActionButton icon={<DownloadOutlined aria-hidden />} action={() => download(template)}>
          {t("Download the template", "下载模板")}
        </ActionButton>
        <FileButton accept=".csv,.tsv,.txt" loading={upload.isPending} onFile={(file) => upload.mutate({ file })}>
          {t("Upload it", "上传模板")}
        </FileButton>
      </Flex>
      {undecoded ? (
        <EncodingQuestion
          tried={undecoded.encoding}
          onChoose={(encoding) => upload.mutate({ file: undecoded.file, encoding })}
        />
      ) : (
        upload.error && <Failure error={upload.error} />
      )}
    </>
  );
}

function EncodingQuestion({ tried = "UTF-8", onChoose }: { tried?: string; onChoose: (encoding: string) => void }) {
  const question = t(
    `The template is not ${tried} text. Which encoding was it saved in? Excel in Chinese uses gbk.`,
    `模板不是 ${tried} 编码的文本。请选择保存时所用的编码，中文版 Excel 通常为 gbk。`,
  );
  const choice = (
    <Select<string>
      aria-label={t("Encoding of the template", "模板的编码")}
      placeholder={words.encoding}
      style={{ width: 160 }}
      options={ENCODINGS.map((value) => ({ value }))}
      onChange={(encoding) => onChoose(encoding)}
    />
  );
  return <Alert type="warning" showIcon title={question} description={choice} />;
}
