import { Card, Flex, Skeleton } from "antd";
import { use, useState } from "react";

import { isWithin } from "@/forms/draft";
import { FormContext } from "@/forms/DraftForm";
import { inputsOf, isQuery } from "@/jobs/job";
import { Blank } from "@/parts/Blank";
import { DayPicker } from "@/parts/DayPicker";
import { Loaded } from "@/parts/Loaded";
import { Pill } from "@/parts/Pill";
import { DirtyRecordsTable } from "@/runs/DirtyRecordsTable";
import { labelAt } from "@/text/labels";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { useSampleDate, useWizard } from "../context";
import type { LivePreview } from "../queries";
import { ColumnsEditor } from "./ColumnsEditor";
import { PreviewRows } from "./PreviewRows";

const COLUMNS = "/reader/column";

export function PreviewCard({ preview: { query, isBusy }, isGuessing }: { preview: LivePreview; isGuessing: boolean }) {
  const { draft, job, sample, setSample } = useWizard();
  const sampleDate = useSampleDate();
  const { sought } = use(FormContext);
  const [tab, setTab] = useState("rows");
  const hasColumnsTab = !isQuery(job.reader);
  // A refusal of a column, or a link to one, brings its tab to the front, once.
  const isRefused = draft.refusals > 0 && draft.violations.some(({ pointer }) => isWithin(pointer, COLUMNS));
  const call = isRefused ? draft.refusals : sought && isWithin(sought.pointer, COLUMNS) ? sought.visit : undefined;
  const [answered, setAnswered] = useState<typeof call>();
  if (hasColumnsTab && call !== undefined && call !== answered) {
    setAnswered(call);
    setTab("columns");
  }
  const dirtyCount = query.data?.dirtyRecords.length ?? 0;
  const tabs = [
    { key: "rows", label: t("Preview", "数据预览") },
    {
      key: "dirty",
      label: (
        <>
          {words.dirtyRecords} {dirtyCount > 0 && <Pill tone="flawed">{dirtyCount}</Pill>}
        </>
      ),
    },
    ...(hasColumnsTab ? [{ key: "columns", label: labelAt(COLUMNS) }] : []),
  ];
  const datePicker = inputsOf(job).some((path) => /\{(TX_DATE|RUN_TIME)/.test(path)) && (
    <Flex align="center" gap={8} className="muted">
      {words.dataDate}
      <DayPicker
        size="small"
        allowClear={false}
        aria-label={words.dataDate}
        value={sampleDate}
        onChange={(dataDate) => setSample({ ...sample, dataDate })}
      />
    </Flex>
  );

  const records = (
    <Loaded query={query}>
      {(data) => {
        if (tab === "rows") {
          return <PreviewRows preview={data} isBusy={isBusy} />;
        }
        return dirtyCount > 0 ? (
          <DirtyRecordsTable records={data.dirtyRecords} pageSize={5} />
        ) : (
          <Blank text={t("None of the first records is dirty.", "预览范围内没有脏数据。")} />
        );
      }}
    </Loaded>
  );
  return (
    <Card
      tabList={tabs}
      tabProps={{ size: "medium" }}
      activeTabKey={tab}
      onTabChange={setTab}
      tabBarExtraContent={datePicker}
    >
      {isGuessing ? <Skeleton active /> : tab === "columns" ? <ColumnsEditor preview={query.data} /> : records}
    </Card>
  );
}
