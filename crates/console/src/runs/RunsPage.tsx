import { Card, Select } from "antd";

import { optionsOf } from "@/forms/ChoiceField";
import { JobFilter } from "@/jobs/JobFilter";
import { TagFilter } from "@/jobs/JobTags";
import { DayPicker } from "@/parts/DayPicker";
import { Page } from "@/parts/Page";
import { useSearchParam } from "@/parts/useSearchParam";
import { t } from "@/text/language";
import { runStateNames, words } from "@/text/names";

import { RunsTable } from "./RunsTable";

const states = optionsOf({ ...runStateNames, unresolved: t("Unresolved failures", "未解决的失败") });

export function RunsPage() {
  const [job, setJob] = useSearchParam("job");
  const [chosenState, setState] = useSearchParam("state");
  const [tag, setTag] = useSearchParam("tag");
  const [date, setDate] = useSearchParam("date");
  const state = states.find(({ value }) => value === chosenState)?.value;
  const byState = state === "unresolved" ? { unresolved: true } : { state };

  const filters = (
    <>
      <JobFilter value={job} onChange={setJob} />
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
      <DayPicker aria-label={words.dataDate} placeholder={words.dataDate} value={date} onChange={setDate} />
    </>
  );
  const emptyText =
    (job ?? tag ?? state ?? date)
      ? t("No run matches these filters.", "没有符合条件的运行记录。")
      : t("Nothing has run yet.", "还没有运行记录。");
  return (
    <Page title={words.runs} actions={filters}>
      <Card>
        <RunsTable filter={{ job, tag, ...byState, dataDateFrom: date, dataDateTo: date }} emptyText={emptyText} />
      </Card>
    </Page>
  );
}
