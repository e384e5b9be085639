import { useQuery } from "@tanstack/react-query";
import { groupBy } from "es-toolkit";

import { runLog } from "@/api/queries";
import type { LogLine, Run } from "@/api/schema";
import { Blank } from "@/parts/Blank";
import { DataTable } from "@/parts/DataTable";
import { Loaded } from "@/parts/Loaded";
import { Moment } from "@/parts/Moment";
import { Pill } from "@/parts/Pill";
import { t } from "@/text/language";
import { runStateNames, words } from "@/text/names";

import { RunStatePill } from "./RunStatePill";

interface Attempt {
  number: number;
  first?: LogLine;
  last?: LogLine;
}

/** Each step of a run leaves a line in its log, so an attempt's last line says how it ended. */
function attemptsIn(log: LogLine[]): Attempt[] {
  const groups = Object.entries(groupBy(log, (line) => line.attempt));
  return groups.map(([number, lines]) => ({ number: Number(number), first: lines[0], last: lines.at(-1) }));
}

export function RunAttempts({ run }: { run: Run }) {
  function outcomeOf({ number, last }: Attempt) {
    if (number === run.attempt) {
      return <RunStatePill run={run} />;
    }
    const hasFailed = last?.level !== "info";
    return <Pill tone={hasFailed ? "bad" : "plain"}>{runStateNames[hasFailed ? "failed" : "cancelled"]}</Pill>;
  }
  const columns = [
    { title: t("Attempt", "第几次"), dataIndex: "number" },
    { title: words.state, render: outcomeOf },
    { title: t("From", "开始"), render: ({ first }: Attempt) => <Moment at={first?.at} /> },
    { title: t("Last step", "最后更新"), render: ({ last }: Attempt) => <Moment at={last?.at} /> },
    { title: t("Note", "说明"), className: "verbatim", width: "50%", render: ({ last }: Attempt) => last?.message },
  ];
  return (
    <Loaded query={useQuery({ ...runLog(run.id), select: attemptsIn })}>
      {(attempts) =>
        attempts.length > 0 ? (
          <DataTable rows={attempts} rowKey="number" columns={columns} />
        ) : (
          <Blank text={t("No attempt has begun.", "尚未开始尝试。")} />
        )
      }
    </Loaded>
  );
}
