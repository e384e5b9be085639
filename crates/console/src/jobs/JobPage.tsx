import { useQuery } from "@tanstack/react-query";
import { Card } from "antd";
import { createSearchParams, Link, useParams } from "react-router";

import { isNotFound } from "@/api/found";
import { job, REFRESH_MS } from "@/api/queries";
import { Loaded } from "@/parts/Loaded";
import { Page } from "@/parts/Page";
import { paths } from "@/paths";
import { RunsTable } from "@/runs/RunsTable";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { Calendar } from "./calendar/Calendar";
import { JobActions } from "./JobActions";
import { JobCharts } from "./JobCharts";
import { JobFacts } from "./JobFacts";
import { JobFailures } from "./JobFailures";
import { JobHistory } from "./JobHistory";
import { JobWarnings } from "./JobWarnings";
import { MissingJob } from "./MissingJob";

export function JobPage() {
  const { name = "" } = useParams();
  const query = useQuery({ ...job(name), refetchInterval: REFRESH_MS });
  if (isNotFound(query.error)) {
    return <MissingJob name={name} />;
  }
  return (
    <Page
      title={name}
      parent={{ to: paths.jobs, name: words.jobs }}
      subtitle={query.data?.description}
      actions={query.data && <JobActions job={query.data} />}
    >
      <Loaded query={query}>
        {(saved) => (
          <>
            <JobFailures name={name} />
            <JobWarnings job={saved} />
            <JobFacts job={saved} />
            <Calendar key={name} job={saved} />
            <JobCharts name={name} />
            <Card
              title={words.runs}
              extra={
                <Link to={`${paths.files}?${createSearchParams({ job: name }).toString()}`}>
                  {t("Its files", "已处理的文件")}
                </Link>
              }
            >
              <RunsTable
                filter={{ job: name }}
                emptyText={
                  saved.lastRun
                    ? t("There is no run to show.", "没有可显示的运行记录。")
                    : t("This job has not run yet.", "此任务还没有运行过。")
                }
              />
            </Card>
            <JobHistory name={name} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
