import type { Dayjs } from "dayjs";

import { type DayButton, MonthGrid } from "@/parts/MonthGrid";
import type { Tone } from "@/parts/Pill";
import { DAY } from "@/text/format";
import { t } from "@/text/language";

import { toneNames } from "./outcomes";
import type { Selection } from "./SelectionBar";

interface Props {
  start: Dayjs;
  tones: Partial<Record<string, Tone>>;
  selection?: Selection;
  onPick: (day: string) => void;
}

export function Month({ start, tones, selection, onPick }: Props) {
  function buttonOf(date: Dayjs): DayButton {
    const day = date.format(DAY);
    const tone = tones[day];
    return {
      tone,
      label: `${day} ${tone ? toneNames[tone] : t("No run", "未运行")}`,
      "aria-pressed": selection !== undefined && selection.from <= day && day <= selection.to,
      onClick: () => onPick(day),
    };
  }
  return <MonthGrid start={start} buttonOf={buttonOf} />;
}
