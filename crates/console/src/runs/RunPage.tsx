import { Card } from "antd";
import { useParams } from "react-router";

import type { Run } from "@/api/schema";
import { AboutJob } from "@/parts/KeyedText";
import { Loaded } from "@/parts/Loaded";
import { Page } from "@/parts/Page";
import { RunErrorAlert } from "@/parts/RunErrorAlert";
import { paths } from "@/paths";
import { useHasRole } from "@/session/user";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { JobLink } from "./JobLink";
import { RefusedFiles } from "./RefusedFiles";
import { describeDate } from "./run";
import { RunActions } from "./RunActions";
import { RunFacts } from "./RunFacts";
import { RunFigures } from "./RunFigures";
import { RunNotices } from "./RunNotices";
import { RunStatePill } from "./RunStatePill";
import { RunTabs } from "./RunTabs";
import { type Rate, useLiveRun } from "./useLiveRun";

function RunDetails({ run, rate }: { run: Run; rate?: Rate }) {
  const mayGoOn = useHasRole("operator") && run.state === "failed" && !run.jobDeleted;
  return (
    <>
      {run.error && <RunErrorAlert error={run.error} />}
      {mayGoOn && <RefusedFiles run={run} />}
      <RunNotices run={run} />
      <Card>
        <div className="stack">
          <RunFigures run={run} rate={rate} />
          <RunFacts run={run} />
        </div>
      </Card>
      <RunTabs run={run} />
    </>
  );
}

export function RunPage() {
  const { id = "" } = useParams();
  const { query, rate } = useLiveRun(id);
  const shown = query.data;
  return (
    <Page
      title={shown ? t("Run for ", "业务日期 ") + describeDate(shown) : t("Run", "运行详情")}
      parent={
        shown && !shown.jobDeleted
          ? { to: paths.job(shown.job), name: shown.job }
          : { to: paths.runs, name: words.runs }
      }
      subtitle={shown?.jobDeleted && <JobLink run={shown} />}
      badge={
        <span role="status" aria-label={words.state}>
          {shown && <RunStatePill run={shown} />}
        </span>
      }
      actions={shown && <RunActions run={shown} />}
    >
      <Loaded query={query}>
        {(run) =>
          run.jobDeleted ? (
            <RunDetails run={run} rate={rate} />
          ) : (
            <AboutJob name={run.job}>
              <RunDetails run={run} rate={rate} />
            </AboutJob>
          )
        }
      </Loaded>
    </Page>
  );
}
