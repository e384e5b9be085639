import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, bodyOf } from "@/api/client";
import { inZoneOf } from "@/jobs/dates";
import { Blank } from "@/parts/Blank";
import { DataTable } from "@/parts/DataTable";
import { Loaded } from "@/parts/Loaded";
import { browserZone, DAY } from "@/text/format";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { useWizard } from "../context";
import { useSettled } from "../queries";

export function NextTimes() {
  const { job } = useWizard();
  const [body, isBehind] = useSettled({
    schedule: job.schedule ?? { type: "manual" as const },
    timezone: job.timezone,
    dataDateOffset: job.dataDateOffset,
    count: 5,
  });
  const query = useQuery({
    queryKey: ["nextTimes", body],
    queryFn: () => bodyOf(api.POST("/api/v1/schedules/preview", { body })),
    placeholderData: keepPreviousData,
  });
  const zone = job.timezone ?? browserZone;
  const columns = [
    {
      title: t(`Next runs, ${zone}`, `接下来的运行时间（${zone}）`),
      render: ({ time }: { time: string }) => inZoneOf(job, time).format(`${DAY} HH:mm:ss ddd`),
    },
    {
      title: words.dataDate,
      render: ({ dates = [] }: { dates?: string[] }) =>
        dates.length > 1 ? `${dates[0] ?? ""} – ${dates.at(-1) ?? ""}` : dates[0],
    },
  ];
  const noneText =
    body.schedule.type !== "manual"
      ? t("This schedule has no time left.", "此调度不会再触发。")
      : job.after?.length
        ? t("The job runs when those that it waits for have succeeded.", "上游任务成功后，此任务自动运行。")
        : t("The job runs only when someone starts it.", "任务只在手动触发时运行。");
  return (
    <div className="preview" aria-busy={isBehind || query.isFetching}>
      <Loaded query={query}>
        {({ times, dataDates }) =>
          times.length > 0 ? (
            <DataTable
              size="small"
              rows={times.map((time, index) => ({ time, dates: dataDates[index] }))}
              columns={columns}
            />
          ) : (
            <Blank text={noneText} />
          )
        }
      </Loaded>
    </div>
  );
}
