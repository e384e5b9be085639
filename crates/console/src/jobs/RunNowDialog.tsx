import { useQuery } from "@tanstack/react-query";
import dayjs from "dayjs";
import { useNavigate } from "react-router";

import { api, bodyOf } from "@/api/client";
import { calendars } from "@/api/queries";
import type { Calendar, Job } from "@/api/schema";
import { ChoiceField } from "@/forms/ChoiceField";
import { useDraft } from "@/forms/draft";
import { DayField } from "@/forms/DayField";
import { FormDialog } from "@/forms/FormDialog";
import { TimeField } from "@/forms/TimeField";
import { paths } from "@/paths";
import { browserZone } from "@/text/format";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { dataDateOf, runDayOf } from "./dates";
import { calendarOf } from "./job";

const repeatChoices = {
  usual: t("As the job says", "按任务的设置"),
  onlyNew: words.skipLoaded,
  reload: words.loadAgain,
};

const repeatHints: Record<keyof typeof repeatChoices, string> = {
  usual: t("A run that would append the same rows twice fails instead.", "若会重复追加相同的记录，运行将失败。"),
  onlyNew: t("Files that are in the target are skipped.", "跳过已写入目标的文件。"),
  reload: t("Rows that are still in the target may then be there twice.", "若目标中仍有这些记录，可能产生重复。"),
};

interface Entries {
  dataDate: string;
  time?: string;
  repeats: keyof typeof repeatChoices;
}

/** Whether a data date has several runs, which only their time tells apart. */
function runsByTheHour(job: Job): boolean {
  return ["hourly", "minutely"].includes(job.schedule?.type ?? "") || JSON.stringify(job).includes("{RUN_TIME");
}

interface Props {
  job: Job;
  known?: Calendar[];
  onClose: () => void;
}

/** Opens once the job's calendar is known, since the data date that it offers may depend on it. */
export function RunNowDialog({ job, onClose }: Props) {
  const query = useQuery({ ...calendars, enabled: calendarOf(job) !== undefined });
  return !query.isLoading && <RunNowForm job={job} known={query.data} onClose={onClose} />;
}

function RunNowForm({ job, known, onClose }: Props) {
  const navigate = useNavigate();
  const draft = useDraft<Entries>({ dataDate: dataDateOf(job, known), repeats: "usual" });
  const zone = job.timezone ?? browserZone;
  const wallTime = draft.value.time && `${runDayOf(job, draft.value.dataDate, known)} ${draft.value.time}`;

  async function start({ dataDate, repeats }: Entries) {
    const body = {
      dataDate,
      scheduledAt: wallTime && dayjs.tz(wallTime, zone).toISOString(),
      ...(repeats !== "usual" && { [repeats]: true }),
    };
    const run = await bodyOf(api.POST("/api/v1/jobs/{name}/runs", { params: { path: { name: job.name } }, body }));
    await navigate(paths.run(run.id));
  }
  const timeHint = wallTime
    ? t(`{RUN_TIME} will be ${wallTime}, ${zone}.`, `{RUN_TIME} 将为 ${wallTime}（${zone}）。`)
    : t(
        `An hour such as 8, or 08:30, in ${zone}. It fills in {RUN_TIME}.`,
        `例如 8 或 08:30（${zone}），用于替换 {RUN_TIME}。`,
      );
  return (
    <FormDialog
      title={t("Run now", "立即运行")}
      actionName={t("Run", "运行")}
      draft={draft}
      action={start}
      onClose={onClose}
    >
      <DayField at="/dataDate" label={words.dataDate} hint={t("It fills in {TX_DATE}.", "用于替换 {TX_DATE}。")} />
      {runsByTheHour(job) && (
        <TimeField
          at="/time"
          label={t("Hour", "调度时间")}
          placeholder={t("The present time of day", "当前时刻")}
          hint={timeHint}
        />
      )}
      <ChoiceField
        at="/repeats"
        label={t("Files loaded before", "已加载过的文件")}
        choices={repeatChoices}
        hint={repeatHints[draft.value.repeats]}
      />
    </FormDialog>
  );
}
