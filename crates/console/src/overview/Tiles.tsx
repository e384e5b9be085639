import type { Concern, Overview } from "@/api/schema";
import { formatCount } from "@/text/format";

import { concerns, worstFirst } from "./concerns";

interface Props {
  overview: Overview;
  chosen?: Concern;
  onChoose: (concern?: Concern) => void;
}

/** How many jobs have each concern. */
export function Tiles({ overview, chosen, onChoose }: Props) {
  return (
    <div className="tiles">
      {worstFirst.map((key) => (
        <button
          key={key}
          data-tone={concerns[key].tone}
          aria-pressed={key === chosen}
          onClick={() => onChoose(key === chosen ? undefined : key)}
        >
          {concerns[key].name}
          <strong className={overview[key].jobs === 0 ? "none" : undefined}>{formatCount(overview[key].jobs)}</strong>
        </button>
      ))}
    </div>
  );
}
