import type { Run } from "@/api/schema";
import { formatJobTime } from "@/text/format";

/** The data date and, of a job that runs several times a day, the time. */
export function RunDate({ run: { dataDate, localTime } }: { run: Run }) {
  return (
    <span className="nowrap">
      {dataDate}
      {localTime && <div className="muted small">{formatJobTime(localTime, dataDate)}</div>}
    </span>
  );
}
