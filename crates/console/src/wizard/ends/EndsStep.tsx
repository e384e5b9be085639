import { useQuery } from "@tanstack/react-query";
import { Card } from "antd";

import { sources } from "@/api/queries";
import type { DataSource, Writer } from "@/api/schema";
import { TextField } from "@/forms/TextField";
import { Loaded } from "@/parts/Loaded";
import { holdsFiles } from "@/sources/source";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { useWizard } from "../context";
import { EndCard } from "./EndCard";

/** Tables and files share no settings, so a writer survives only a move between targets of one kind. */
function writerFor({ name: dataSource, type }: DataSource, writer: Writer): Writer {
  if (holdsFiles(type) === "path" in writer) {
    return { ...writer, dataSource };
  }
  return holdsFiles(type) ? { dataSource, path: "", header: true } : { dataSource, table: "", createTable: true };
}

export function EndsStep() {
  const { job, saved, set } = useWizard();
  return (
    <>
      <Loaded query={useQuery(sources)}>
        {(all) => (
          <div className="side-by-side">
            <EndCard
              at="/reader/dataSource"
              title={words.source}
              sources={all.filter(({ type }) => holdsFiles(type))}
              chosen={job.reader.dataSource}
              usualType="sftp"
              onChoose={({ name }) => set("/reader/dataSource", name)}
            />
            <EndCard
              at="/writer/dataSource"
              title={words.target}
              sources={all}
              chosen={job.writer.dataSource}
              usualType="postgres"
              onChoose={(source) => set("/writer", writerFor(source, job.writer))}
            />
          </div>
        )}
      </Loaded>
      <Card title={t("The job", "任务信息")}>
        <div className="fields two">
          <TextField
            at="/name"
            required
            disabled={Boolean(saved)}
            hint={t("Letters, digits, _ or -. It can't be changed later.", "中英文、数字、_ 或 -，创建后不可修改。")}
          />
          <TextField at="/description" />
        </div>
      </Card>
    </>
  );
}
