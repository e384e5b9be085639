import { DAY, formatFromNow, formatTime, NOTHING } from "@/text/format";

/** A time in the browser's zone. Its other form shows on hovering. */
export function Moment({ at, relative }: { at?: string | null; relative?: boolean }) {
  if (!at) {
    return <span className="muted">{NOTHING}</span>;
  }
  const [exact, fromNow] = [formatTime(at), formatFromNow(at)];
  return (
    <time className="nowrap" dateTime={at} title={relative ? exact : fromNow}>
      {relative ? (
        fromNow
      ) : (
        <>
          <span className="nowrap">{exact.slice(0, DAY.length)}</span>{" "}
          <span className="nowrap">{exact.slice(DAY.length + 1)}</span>
        </>
      )}
    </time>
  );
}
