import { LeftOutlined, RightOutlined } from "@ant-design/icons";
import { Button, Card, Flex } from "antd";
import dayjs, { type Dayjs } from "dayjs";
import { range, xor } from "es-toolkit";
import { useState } from "react";

import type { Calendar } from "@/api/schema";
import type { Draft } from "@/forms/draft";
import { type DayButton, MonthGrid } from "@/parts/MonthGrid";
import type { Tone } from "@/parts/Pill";
import { DAY } from "@/text/format";
import { t } from "@/text/language";

import { type DayKind, isWeekend, kindOf } from "./workingDays";

const kinds: Record<DayKind, { name: string; tone?: Tone }> = {
  working: { name: t("Working day", "工作日") },
  weekend: { name: t("Weekend", "周末"), tone: "plain" },
  holiday: { name: t("Holiday", "节假日"), tone: "bad" },
  workday: { name: t("Worked weekend day", "调休上班"), tone: "busy" },
};

export function YearView({ draft, mayEdit }: { draft: Draft<Calendar>; mayEdit: boolean }) {
  const [start, setStart] = useState(() => dayjs().startOf("year"));
  const calendar = draft.value;

  // A click takes a listed day out of its list, and otherwise makes it the opposite of its weekday.
  function toggle(day: Dayjs, kind: DayKind) {
    const list = kind === "workday" || (kind !== "holiday" && isWeekend(day, calendar)) ? "workdays" : "holidays";
    draft.set(`/${list}`, xor(calendar[list] ?? [], [day.format(DAY)]).toSorted());
  }
  function buttonOf(day: Dayjs): DayButton {
    const kind = kindOf(day, calendar);
    const { name, tone } = kinds[kind];
    return { tone, label: `${day.format(DAY)} ${name}`, disabled: !mayEdit, onClick: () => toggle(day, kind) };
  }
  const arrows = (
    <Flex gap={4}>
      <Button
        type="text"
        disabled={false}
        icon={<LeftOutlined />}
        aria-label={t("Earlier year", "上一年")}
        onClick={() => setStart(start.subtract(1, "year"))}
      />
      <Button
        type="text"
        disabled={false}
        icon={<RightOutlined />}
        aria-label={t("Later year", "下一年")}
        onClick={() => setStart(start.add(1, "year"))}
      />
    </Flex>
  );
  return (
    <Card title={start.format(t("YYYY", "YYYY 年"))} extra={arrows}>
      <div className="stack">
        <div className="legend muted small">
          {Object.values(kinds).map(
            ({ name, tone }) =>
              tone && (
                <span key={tone} data-tone={tone}>
                  {name}
                </span>
              ),
          )}
          {mayEdit &&
            t(
              "Click a day to make it a holiday, or a weekend day to make it worked.",
              "点击工作日可设为节假日，点击周末可设为调休上班。",
            )}
        </div>
        <div className="months">
          {range(12).map((month) => (
            <MonthGrid key={month} start={start.add(month, "month")} buttonOf={buttonOf} />
          ))}
        </div>
      </div>
    </Card>
  );
}
