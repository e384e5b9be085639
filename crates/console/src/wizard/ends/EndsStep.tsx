import { useQuery } from "@tanstack/react-query";
import { Card } from "antd";

import { sources } from "@/api/queries";
import type { DataSource } from "@/api/schema";
import { switchVariant } from "@/forms/draft";
import { ListField, splitAtCommas } from "@/forms/ListField";
import { TextField } from "@/forms/TextField";
import { Loaded } from "@/parts/Loaded";
import { holdsFiles } from "@/sources/source";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { useWizard } from "../context";
import { CopyFlag } from "../copy/CopyFlag";
import { EndCard } from "./EndCard";

export function EndsStep() {
  const { draft, job, saved, set } = useWizard();

  // Tables and files share no settings.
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
