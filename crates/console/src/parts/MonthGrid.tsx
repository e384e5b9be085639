import type { Dayjs } from "dayjs";
import { range } from "es-toolkit";
import type { ComponentProps } from "react";

import { t } from "@/text/language";
import { weekdayNames } from "@/text/names";

import type { Tone } from "./Pill";
import "./MonthGrid.css";

export interface DayButton extends ComponentProps<"button"> {
  label: string;
  tone?: Tone;
}

/** A month with a button for each day. */
export function MonthGrid({ start, buttonOf }: { start: Dayjs; buttonOf: (day: Dayjs) => DayButton }) {
  // Weeks begin on Monday, and `day()` counts from Sunday.
  const firstColumn = start.day() || 7;
  return (
    <div className="month">
      <strong>{start.format(t("MMMM YYYY", "YYYY 年 M 月"))}</strong>
      {Object.values(weekdayNames).map((name) => (
        <span key={name} className="muted">
          {name}
        </span>
      ))}
      {range(start.daysInMonth()).map((index) => {
        const { label, tone, ...button } = buttonOf(start.add(index, "day"));
        return (
          <button
            key={index}
            type="button"
            data-tone={tone}
            title={label}
            aria-label={label}
            style={index === 0 ? { gridColumnStart: firstColumn } : undefined}
            {...button}
          >
            {index + 1}
          </button>
        );
      })}
    </div>
  );
}
