import { useQuery } from "@tanstack/react-query";

import { overview } from "@/api/queries";
import type { Overview } from "@/api/schema";
import { NewJobButton } from "@/jobs/NewJobButton";
import { Loaded } from "@/parts/Loaded";
import { Page } from "@/parts/Page";
import { useSearchParam } from "@/parts/useSearchParam";
import { t } from "@/text/language";

import { AttentionCard } from "./AttentionCard";
import { worstFirst } from "./concerns";
import { DailyRecords } from "./DailyRecords";
import { OverdueCard } from "./OverdueCard";
import { Tiles } from "./Tiles";
import { Welcome } from "./Welcome";
import "./overview.css";

function jobCounts({ jobs, pausedJobs }: Overview): string {
  const paused = pausedJobs > 0 ? t(`, ${pausedJobs} paused`, `，${pausedJobs} 个已暂停`) : "";
  return t(jobs === 1 ? "1 job" : `${jobs} jobs`, `共 ${jobs} 个任务`) + paused;
}

export function OverviewPage() {
  const query = useQuery(overview);
  const [chosen, setOnly] = useSearchParam("only");
  const only = worstFirst.find((concern) => concern === chosen);
  return (
    <Page
      title={t("Overview", "概览")}
      badge={query.data && <span className="muted">{jobCounts(query.data)}</span>}
      actions={<NewJobButton />}
    >
      <Loaded query={query}>
        {(data) =>
          data.jobs === 0 ? (
            <Welcome />
          ) : (
            <>
              <Tiles overview={data} chosen={only} onChoose={setOnly} />
              {data.overdueJobs > 0 && !only && <OverdueCard />}
              <AttentionCard only={only} hasOverdue={data.overdueJobs > 0} />
              <DailyRecords days={data.days} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
