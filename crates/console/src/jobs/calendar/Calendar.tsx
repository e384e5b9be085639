import { LeftOutlined, RightOutlined } from "@ant-design/icons";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Alert, Button, Card, Flex } from "antd";
import dayjs from "dayjs";
import { useState } from "react";

import { newestRuns, REFRESH_MS } from "@/api/queries";
import type { SavedJob } from "@/api/schema";
import { Loaded } from "@/parts/Loaded";
import { hasEnded } from "@/runs/run";
import { DAY, formatCount } from "@/text/format";
import { t } from "@/text/language";

import { dataDateOf } from "../dates";
import { CancelBackfillButton } from "./CancelBackfillButton";
import { Month } from "./Month";
import { toneNames, tonesByDate } from "./outcomes";
import { type Selection, SelectionBar } from "./SelectionBar";

const MONTHS = [0, 1, 2];
const MOST_RUNS = 5000;

/** A second click makes a range of the first, and a third starts afresh. */
function withDay(selection: Selection | undefined, day: string): Selection {
  if (!selection || selection.from !== selection.to) {
    return { from: day, to: day };
  }
  return day < selection.from ? { from: day, to: selection.to } : { from: selection.from, to: day };
}

export function Calendar({ job }: { job: SavedJob }) {
  const [first, setFirst] = useState(() =>
    dayjs(dataDateOf(job))
      .startOf("month")
      .subtract(MONTHS.length - 1, "month"),
  );
  const [selection, setSelection] = useState<Selection>();
  const last = first.add(MONTHS.length, "month").subtract(1, "day");
  const query = useQuery({
    ...newestRuns({ job: job.name, dataDateFrom: first.format(DAY), dataDateTo: last.format(DAY) }, MOST_RUNS),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state: { data = [] } }) =>
      data.length > 1000 ? 60_000 : data.every(hasEnded) ? REFRESH_MS : 2000,
  });

  const arrows = (
    <Flex gap={4}>
      <Button
        type="text"
        icon={<LeftOutlined />}
        aria-label={t("Earlier", "上个月")}
        onClick={() => setFirst(first.subtract(1, "month"))}
      />
      <Button
        type="text"
        icon={<RightOutlined />}
        aria-label={t("Later", "下个月")}
        onClick={() => setFirst(first.add(1, "month"))}
      />
    </Flex>
  );
  const most = formatCount(MOST_RUNS);
  const cutText = t(`Only the newest ${most} runs of these months are shown.`, `仅显示这几个月最近的 ${most} 次运行。`);
  return (
    <Card title={t("Data dates", "业务日期")} extra={arrows}>
      <Loaded query={query}>
        {(runs) => {
          const tones = tonesByDate(job, runs);
          return (
            <>
              {runs.length >= MOST_RUNS && <Alert type="info" showIcon title={cutText} />}
              <div className="months">
                {MONTHS.map((offset) => (
                  <Month
                    key={offset}
                    start={first.add(offset, "month")}
                    tones={tones}
                    selection={selection}
                    onPick={(day) => setSelection(withDay(selection, day))}
                  />
                ))}
              </div>
              <div className="legend muted small">
                {Object.entries(toneNames).map(([tone, name]) => (
                  <span key={tone} data-tone={tone}>
                    {name}
                  </span>
                ))}
              </div>
              <SelectionBar job={job.name} selection={selection} onClear={() => setSelection(undefined)}>
                <CancelBackfillButton job={job.name} runs={runs} />
              </SelectionBar>
            </>
          );
        }}
      </Loaded>
    </Card>
  );
}
