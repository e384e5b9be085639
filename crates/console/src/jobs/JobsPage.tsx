import { useQuery } from "@tanstack/react-query";
import { Card, Select, type TableColumnsType } from "antd";
import { useMemo } from "react";
import { Link } from "react-router";

import { jobs, REFRESH_MS } from "@/api/queries";
import type { SavedJob } from "@/api/schema";
import { optionsOf } from "@/forms/ChoiceField";
import { allAttention } from "@/overview/queries";
import { Blank } from "@/parts/Blank";
import { DataTable } from "@/parts/DataTable";
import { Loaded } from "@/parts/Loaded";
import { Page } from "@/parts/Page";
import { matches, SearchBox } from "@/parts/SearchBox";
import { useSearchParam } from "@/parts/useSearchParam";
import { paths } from "@/paths";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { describeSchedule, placeOf } from "./job";
import { type JobRow, JobState, jobStateNames, stateOf } from "./JobState";
import { JobTags, TagFilter } from "./JobTags";
import { NewJobButton } from "./NewJobButton";
import { NextRun } from "./NextRun";

const states = optionsOf(jobStateNames);
const rankOf = (job: JobRow) => Object.keys(jobStateNames).indexOf(stateOf(job));

const columnsOf = (sortsByState: boolean): TableColumnsType<JobRow> => [
  {
    title: words.name,
    width: "28%",
    render: (job: SavedJob) => (
      <>
        <Link to={paths.job(job.name)}>{job.name}</Link>
        <div className="muted small verbatim">{job.description}</div>
        <JobTags tags={job.tags} />
      </>
    ),
  },
  {
    title: words.state,
    sorter: (a, b) => rankOf(a) - rankOf(b),
    sortDirections: ["ascend"],
    sortOrder: sortsByState ? "ascend" : null,
    showSorterTooltip: false,
    render: (job: JobRow) => <JobState job={job} />,
  },
  {
    title: t("From and to", "数据流向"),
    render: ({ reader, writer }: SavedJob) => (
      <>
        {reader.dataSource} → {writer.dataSource}
        <div className="muted small verbatim">{placeOf(writer)}</div>
      </>
    ),
  },
  {
    title: words.schedule,
    render: (job: SavedJob) => (
      <>
        {describeSchedule(job)}
        {job.schedule && job.schedule.type !== "manual" && <div className="muted small">{job.timezone}</div>}
      </>
    ),
  },
  { title: t("Next run", "下次运行"), render: (job: SavedJob) => <NextRun job={job} /> },
];

const emptyText = t(
  "No job yet. A job reads a partner's files and lands them in a table or on another server.",
  "还没有任务。任务负责读取合作方的文件，并写入数据表或另一台服务器。",
);

/** Each job with what needs attention in it, once both lists are there. */
function useJobRows() {
  const saved = useQuery({ ...jobs, refetchInterval: REFRESH_MS });
  const attention = useQuery(allAttention);
  const data = useMemo(() => {
    const byJob = new Map(attention.data?.map((item) => [item.job, item]));
    return attention.data && saved.data?.map((job): JobRow => ({ ...job, attention: byJob.get(job.name) }));
  }, [saved.data, attention.data]);
  const refetch = () => Promise.all([saved.refetch(), attention.refetch()]);
  return { data, error: saved.error ?? attention.error, refetch };
}

export function JobsPage() {
  const [search, setSearch] = useSearchParam("search");
  const [chosenState, setState] = useSearchParam("state");
  const [tag, setTag] = useSearchParam("tag");
  const [sort, setSort] = useSearchParam("sort");
  const state = states.find(({ value }) => value === chosenState)?.value;
  const isInState = (job: JobRow) =>
    !state || (state === "paused" ? job.paused : [stateOf(job), job.attention?.concern].includes(state));
  const isFound = ({ name, description, reader, writer }: SavedJob) =>
    matches(search, name, description, reader.dataSource, writer.dataSource, placeOf(writer));
  const actions = (
    <>
      <SearchBox initial={search} onChange={setSearch} />
      <TagFilter value={tag} onChange={setTag} />
      <Select
        allowClear
        aria-label={words.state}
        placeholder={t("All states", "全部状态")}
        style={{ width: 180 }}
        options={states}
        value={state}
        onChange={(name) => setState(name)}
      />
      <NewJobButton />
    </>
  );
  return (
    <Page title={words.jobs} actions={actions}>
      <Card>
        <Loaded query={useJobRows()}>
          {(all) =>
            all.length > 0 ? (
              <DataTable
                rows={all.filter((job) => isInState(job) && isFound(job) && (!tag || job.tags?.includes(tag)))}
                rowKey="name"
                columns={columnsOf(sort === "state")}
                pageSize={50}
                onChange={(_page, _filters, sorter) => setSort([sorter].flat()[0]?.order ? "state" : undefined)}
              />
            ) : (
              <Blank text={emptyText} />
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
