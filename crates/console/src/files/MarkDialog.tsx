import { useQuery } from "@tanstack/react-query";
import { App, Input, Typography } from "antd";

import { refusal } from "@/api/client";
import { calendars, jobs } from "@/api/queries";
import { ChoiceField, namedAsTheyAre } from "@/forms/ChoiceField";
import { DayField } from "@/forms/DayField";
import { useDraft } from "@/forms/draft";
import { Field } from "@/forms/Field";
import { FormDialog } from "@/forms/FormDialog";
import { dataDateOf } from "@/jobs/dates";
import { formatCount } from "@/text/format";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { markFiles, marking } from "./ledger";

const scopes = {
  named: t("Those that I name", "指定的文件"),
  all: t("All that the job would read", "任务会读取的全部文件"),
};

interface Entries {
  job?: string;
  dataDate?: string;
  scope: keyof typeof scopes;
  /** One to a line. */
  paths?: string;
}

/** For moving over from another tool, which has loaded the files that are on the server. */
export function MarkDialog({ job, onClose }: { job?: string; onClose: () => void }) {
  const { message } = App.useApp();
  const saved = useQuery(jobs).data ?? [];
  const known = useQuery(calendars).data;
  function dateOf(name?: string) {
    const found = saved.find((candidate) => candidate.name === name);
    return found && dataDateOf(found, known);
  }
  const draft = useDraft<Entries>({ job, dataDate: dateOf(job), scope: "named" });
  function chooseJob(name: string) {
    draft.set("/job", name);
    draft.set("/dataDate", draft.value.dataDate ?? dateOf(name));
  }

  async function mark({ job: name, dataDate, scope, paths = "" }: Entries) {
    const named = paths
      .split("\n")
      .map((path) => path.trim())
      .filter(Boolean);
    if (!name) {
      throw refusal([{ pointer: "/job", detail: t("Choose a job", "请选择任务") }]);
    }
    if (scope === "named" && named.length === 0) {
      throw refusal([{ pointer: "/paths", detail: t("Name at least one file", "请至少填写一个文件") }]);
    }
    const marked = await markFiles(name, { dataDate, paths: scope === "named" ? named : undefined });
    const count = formatCount(marked.count);
    void message.info(t(`Files marked: ${count}`, `已标记 ${count} 个文件`));
  }
  const pathsHint = t("One to a line, from the data source's root.", "每行一个，从数据源的根目录写起。");
  return (
    <FormDialog
      title={t("Mark files", "标记文件")}
      actionName={marking.name}
      draft={draft}
      action={mark}
      onClose={onClose}
    >
      <Typography.Paragraph type="secondary">{marking.effect}</Typography.Paragraph>
      <ChoiceField
        at="/job"
        label={words.job}
        choices={namedAsTheyAre(saved.map(({ name }) => name))}
        onChoose={chooseJob}
      />
      <DayField at="/dataDate" label={words.dataDate} />
      <ChoiceField at="/scope" label={t("Which files", "标记范围")} choices={scopes} />
      {draft.value.scope === "named" && (
        <Field<string> at="/paths" label={t("Paths", "文件路径")} hint={pathsHint}>
          {({ value, set, input }) => (
            <Input.TextArea
              {...input}
              className="mono"
              autoSize={{ minRows: 2, maxRows: 10 }}
              spellCheck={false}
              value={value}
              onChange={(event) => set(event.target.value)}
            />
          )}
        </Field>
      )}
    </FormDialog>
  );
}
