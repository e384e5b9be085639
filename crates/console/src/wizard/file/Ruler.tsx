import type { SampleLine } from "@/api/schema";
import { t } from "@/text/language";

import { useWizard } from "../context";
import { listedColumns, nameOf } from "./columns";
import { setLayout, withColumns } from "./layout";
import { useSampleOf } from "./useGuess";
import { placesOf, withCutToggled } from "./widths";

const hint = t(
  "Click where a field ends to cut a column there. Click a cut to take it away.",
  "点击字段的最后一位即可在其后切分；再次点击则取消。",
);

/** The sample's lines under a scale, on which the columns are marked. */
export function Ruler() {
  const { job, set } = useWizard();
  const lines = useSampleOf("fixed")?.lines ?? [];
  if (lines.length === 0) {
    return null;
  }
  const columns = listedColumns(job.reader);
  const places = placesOf(columns);
  const widthsOf = ({ bytes }: SampleLine) => bytes.map((count) => (job.reader.widthUnit === "characters" ? 1 : count));
  const length = Math.max(...lines.map((line) => widthsOf(line).reduce((sum, width) => sum + width, 0)));
  const ends = Array.from({ length }, (_, index) => index + 1);
  const firstLineRow = 3;
  const unit = job.reader.widthUnit === "characters" ? 16 : 12;
  return (
    <div className="ruler-box">
      <div className="ruler mono" style={{ gridTemplateColumns: `repeat(${length}, ${unit}px)` }}>
        {places
          .filter(({ start }) => start < length)
          .map(({ position, start, end }) => (
            <div
              key={position}
              className="ruler-column"
              style={{
                gridColumn: `${start + 1} / ${Math.min(end, length) + 1}`,
                gridRow: `1 / span ${lines.length + 2}`,
              }}
            >
              {nameOf(columns[position] ?? {}, position)}
            </div>
          ))}
        {lines.map((line, row) => {
          const widths = widthsOf(line);
          const area = { gridRow: firstLineRow + row, gridColumn: "1 / -1" };
          return (
            <div key={row} className="ruler-line" style={area}>
              {Array.from(line.text, (character, index) => (
                <span key={index} style={{ width: unit * (widths[index] ?? 1) }}>
                  {character}
                </span>
              ))}
            </div>
          );
        })}
        {ends.map((end) => (
          <button
            key={end}
            type="button"
            aria-label={t(`Cut after position ${end}`, `在第 ${end} 位之后切分`)}
            aria-pressed={places.some((place) => place.end === end)}
            style={{ gridColumn: end, gridRow: `2 / span ${lines.length + 1}` }}
            onClick={() => setLayout(set, withColumns(job, withCutToggled(columns, end)))}
          >
            {end % 5 === 0 ? end : "·"}
          </button>
        ))}
      </div>
      <div className="muted">{hint}</div>
    </div>
  );
}
