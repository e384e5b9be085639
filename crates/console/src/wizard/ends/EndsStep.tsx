import { useQuery } from "@tanstack/react-query";
import { Card } from "antd";

import { sources } from "@/api/queries";
import type { DataSource, SavedDataSource } from "@/api/schema";
import { switchVariant } from "@/forms/draft";
import { ListField, splitAtCommas } from "@/forms/ListField";
import { TextField } from "@/forms/TextField";
import { isCopy, isQuery } from "@/jobs/job";
import { Loaded } from "@/parts/Loaded";
import { holdsFiles } from "@/sources/source";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { useWizard } from "../context";
import { CopyFlag } from "../copy/CopyFlag";
import { EndCard } from "./EndCard";

export function EndsStep() {
  const { draft, job, saved, set } = useWizard();

  const readsRows = isQuery(job.reader);
  const copies = isCopy(job.reader);
  // A copy has files at both ends.
  const offered = (all: SavedDataSource[], chosen: string) =>
    all.filter(({ name, type }) => !copies || holdsFiles(type) || name === chosen);

  // Tables and files share no settings.
  function chooseSource({ name, type }: DataSource) {
    const to = holdsFiles(type) ? "files" : "rows";
    switchVariant(
      draft,
      "/reader",
      { from: readsRows ? "rows" : "files", to },
      to === "files" ? { path: "" } : { table: "" },
    );
    set("/reader/dataSource", name);
  }
  function chooseTarget({ name, type }: DataSource) {
    const from = "path" in job.writer ? "file" : "table";
    const to = holdsFiles(type) ? "file" : "table";
    switchVariant(
      draft,
      "/writer",
      { from, to },
      to === "file" ? { path: "", header: true } : { table: "", createTable: true },
    );
    set("/writer/dataSource", name);
  }
  return (
    <>
      <Loaded query={useQuery(sources)}>
        {(all) => (
          <div className="side-by-side">
            <EndCard
              at="/reader/dataSource"
              title={words.source}
              label={readsRows ? t("Read rows from", "读取记录的数据源") : undefined}
              hint={t("A server's files, or a database's rows.", "可以读取服务器上的文件，也可以读取数据库中的记录。")}
              sources={offered(all, job.reader.dataSource)}
              chosen={job.reader.dataSource}
              usualType="sftp"
              onChoose={chooseSource}
            />
            <EndCard
              at="/writer/dataSource"
              title={words.target}
              label={copies ? t("Copy files to", "接收文件的数据源") : undefined}
              sources={offered(all, job.writer.dataSource)}
              chosen={job.writer.dataSource}
              usualType={copies ? "sftp" : "postgres"}
              onChoose={chooseTarget}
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
          <ListField at="/tags" split={splitAtCommas} />
          <CopyFlag />
        </div>
      </Card>
    </>
  );
}
