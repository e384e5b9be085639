import { Card } from "antd";
import { isNotNil } from "es-toolkit";

import { switchVariant } from "@/forms/draft";
import { FlagField } from "@/forms/FlagField";
import { NumberField } from "@/forms/NumberField";
import { TextField } from "@/forms/TextField";
import { VariantField } from "@/forms/VariantField";
import { t } from "@/text/language";

import { useWizard } from "../context";
import { PreviewCard } from "../file/PreviewCard";
import { usePreview } from "../queries";
import { FileWriterFields } from "../writer/FileWriterFields";
import { TableWriterFields } from "../writer/TableWriterFields";
import { SqlField } from "./SqlField";
import { TableFields } from "./TableFields";

const ways = { table: t("A table or a view", "表或视图"), query: t("A query of my own", "自定义查询") };

const datesHint = t(
  "{TX_DATE} stands for the data date. The SQL runs in a read-only transaction, in the job's time zone.",
  "{TX_DATE} 代表业务日期。SQL 在只读事务中执行，时区为任务的时区。",
);

export function QueryStep() {
  const { draft, job } = useWizard();
  const { reader } = job;
  const preview = usePreview();
  const way = isNotNil(reader.query) ? "query" : "table";

  function chooseWay(to: keyof typeof ways) {
    const change = { from: way, to };
    switchVariant(draft, "/reader/query", change, to === "query" ? "" : undefined);
    switchVariant(draft, "/reader/table", change, to === "table" ? "" : undefined);
    switchVariant(draft, "/reader/where", change, undefined);
    switchVariant(draft, "/reader/column", change, undefined);
  }
  return (
    <>
      <Card title={t("What to read", "读取设置")}>
        <div className="fields">
          <VariantField choices={ways} value={way} onChoose={chooseWay} />
          {way === "table" ? (
            <TableFields datesHint={datesHint} />
          ) : (
            <SqlField
              at="/reader/query"
              required
              minRows={4}
              placeholder="select id, amount from orders where dt = '{TX_DATE}'"
              hint={datesHint}
            />
          )}
          <FlagField at="/reader/onlyNew" label={t("Skip a data date that is loaded", "跳过已加载的业务日期")} wide />
          <FlagField at="/reader/waitFor" enables={{ query: "" }} wide />
          {reader.waitFor && (
            <>
              <SqlField
                at="/reader/waitFor/query"
                required
                placeholder="select 1 from batches where dt = '{TX_DATE}' and state = 'done'"
                hint={t("Nothing is read until it returns a row.", "该查询返回记录后才开始读取。")}
              />
              <TextField at="/reader/waitFor/interval" placeholder="1m" />
              <NumberField at="/reader/waitFor/retries" placeholder={60} />
              <TextField at="/reader/waitFor/timeout" placeholder="5m" />
            </>
          )}
        </div>
      </Card>
      {Boolean(reader[way]) && <PreviewCard preview={preview} isGuessing={false} />}
      <Card title={t("Where to write", "写入设置")}>
        {"path" in job.writer ? <FileWriterFields writer={job.writer} /> : <TableWriterFields writer={job.writer} />}
      </Card>
    </>
  );
}
