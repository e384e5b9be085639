import { useQuery } from "@tanstack/react-query";
import { App, Button, Card } from "antd";
import { useNavigate, useParams } from "react-router";

import { api } from "@/api/client";
import { editableCalendar } from "@/api/editable";
import { calendar } from "@/api/queries";
import type { Calendar } from "@/api/schema";
import { useSaveEdit } from "@/conflicts/useSaveEdit";
import { optionsOf } from "@/forms/ChoiceField";
import { DayInput } from "@/forms/DayInput";
import { useDraft, useSubmit } from "@/forms/draft";
import { DraftForm } from "@/forms/DraftForm";
import { Field } from "@/forms/Field";
import { ListField } from "@/forms/ListField";
import { TextField } from "@/forms/TextField";
import { ActionButton } from "@/parts/ActionButton";
import { Loaded } from "@/parts/Loaded";
import { Page } from "@/parts/Page";
import { paths } from "@/paths";
import { useHasRole } from "@/session/user";
import { t } from "@/text/language";
import { weekdayNames, words } from "@/text/names";

import { USUAL_WEEKEND } from "./workingDays";
import { YearView } from "./YearView";

const parent = { to: paths.calendars, name: words.calendars };
const throughHint = t(
  "Admins are told 30 days before. Later runs warn.",
  "到期前 30 天通知管理员，到期后的运行会带有警告。",
);

function CalendarForm({ saved }: { saved?: Calendar }) {
  const { message } = App.useApp();
  const navigate = useNavigate();
  const mayEdit = useHasRole("operator");
  const keepAs = saved ? `calendar/${saved.name}` : "new-calendar";
  const draft = useDraft<Calendar>(saved ?? { name: "", weekend: USUAL_WEEKEND }, { isNew: !saved, keepAs });
  const saveEdit = useSaveEdit(draft);
  const save = useSubmit(draft, async (body) => {
    if (!saved) {
      await api.POST("/api/v1/calendars", { body });
    } else if (!(await saveEdit(editableCalendar(saved.name), body))) {
      return;
    }
    draft.forget();
    void message.success(words.saved);
    await navigate(paths.calendars);
  });

  async function remove(name: string) {
    await api.DELETE("/api/v1/calendars/{name}", { params: { path: { name } } });
    draft.forget();
    await navigate(paths.calendars);
  }
  const actions = mayEdit && (
    <>
      {saved && (
        <ActionButton
          type="text"
          danger
          confirm={{
            title: t(`Delete ${saved.name}?`, `删除 ${saved.name}？`),
            content: t("Its holidays go with it.", "其中的节假日将一并删除。"),
          }}
          action={() => remove(saved.name)}
        >
          {words.delete}
        </ActionButton>
      )}
      <Button type="primary" loading={save.isPending} onClick={() => save.mutate()}>
        {words.save}
      </Button>
    </>
  );
  return (
    <Page title={saved?.name ?? words.newCalendar} parent={parent} actions={actions}>
      <DraftForm draft={draft} disabled={!mayEdit}>
        <div className="stack">
          <Card>
            <div className="fields">
              {!saved && <TextField at="/name" required autoFocus />}
              <TextField at="/description" />
              <ListField at="/weekend" label={t("Weekend", "周末")} options={optionsOf(weekdayNames)} required />
              <Field<string> at="/through" label={t("Complete through", "有效期至")} hint={throughHint}>
                {({ typed }) => <DayInput {...typed} />}
              </Field>
            </div>
          </Card>
          <YearView draft={draft} mayEdit={mayEdit} />
        </div>
      </DraftForm>
    </Page>
  );
}

export function NewCalendarPage() {
  return <CalendarForm />;
}

export function CalendarPage() {
  const { name = "" } = useParams();
  const { data, error, refetch, isFetchedAfterMount } = useQuery(calendar(name));
  return (
    <Loaded query={{ data: isFetchedAfterMount ? data : undefined, error, refetch }}>
      {(saved) => <CalendarForm key={name} saved={saved} />}
    </Loaded>
  );
}
