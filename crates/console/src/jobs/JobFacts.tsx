import { Card, Descriptions, Flex } from "antd";
import { compact } from "es-toolkit";
import { Link } from "react-router";

import type { SavedJob } from "@/api/schema";
import { Moment } from "@/parts/Moment";
import { paths } from "@/paths";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { describeExpectation, describeSchedule, inputsOf, placeOf } from "./job";
import { JobTags } from "./JobTags";
import { NextRun } from "./NextRun";

function place(source: string, within: string) {
  return (
    <span>
      <Link to={paths.source(source)}>{source}</Link> <span className="mono verbatim">{within}</span>
    </span>
  );
}

function jobLinks(names: string[]) {
  return (
    <Flex gap="0 12px" wrap>
      {names.map((name) => (
        <Link key={name} to={paths.job(name)}>
          {name}
        </Link>
      ))}
    </Flex>
  );
}

export function JobFacts({ job }: { job: SavedJob }) {
  const expected = describeExpectation(job.expect);
  const whereSet = [
    expected && { label: t("Expected", "送达要求"), children: expected },
    job.after?.length && { label: t("Follows", "上游任务"), children: jobLinks(job.after) },
    job.followedBy.length && { label: t("Followed by", "下游任务"), children: jobLinks(job.followedBy) },
    job.tags?.length && { label: words.tags, children: <JobTags tags={job.tags} /> },
    job.project && { label: t("Applied from the project", "所属项目"), children: job.project },
    job.workerGroup && { label: words.workerGroup, children: job.workerGroup },
  ];
  const items = [
    { label: words.source, children: place(job.reader.dataSource, inputsOf(job).join("\n")) },
    { label: words.schedule, children: `${describeSchedule(job)} · ${job.timezone ?? ""}` },
    { label: words.target, children: place(job.writer.dataSource, placeOf(job.writer)) },
    { label: t("Next run", "下次运行"), children: <NextRun job={job} /> },
    { label: words.lastDelivery, children: <Moment at={job.lastDeliveryAt} /> },
    ...compact(whereSet),
  ];
  return (
    <Card>
      <Descriptions size="small" column={{ xs: 1, sm: 1, md: 1, lg: 2, xl: 2, xxl: 2 }} items={items} />
    </Card>
  );
}
