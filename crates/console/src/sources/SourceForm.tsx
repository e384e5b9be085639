import { App, Button, Flex } from "antd";
import { isEqual } from "es-toolkit";

import { api, bodyOf } from "@/api/client";
import { editableSource, sourceDefinitionOf } from "@/api/editable";
import type { DataSource, SavedDataSource, SourceType } from "@/api/schema";
import { useSaveEdit } from "@/conflicts/useSaveEdit";
import { ChoiceField } from "@/forms/ChoiceField";
import { useDraft, useSubmit } from "@/forms/draft";
import { DraftForm } from "@/forms/DraftForm";
import { TextField } from "@/forms/TextField";
import { SourceFormContext } from "@/parts/KeyedText";
import { useHasRole } from "@/session/user";
import { t } from "@/text/language";
import { sourceTypeNames, words } from "@/text/names";

import { ConnectionFields } from "./ConnectionFields";
import { rememberTestedKey, testedKeyOf, withHostKey, withTestedKey } from "./hostKeys";
import { requireSecrets, serverOf, withNoStoredSecrets } from "./secrets";
import { TestOutcome } from "./TestOutcome";
import { switchType } from "./typeSwitch";

interface Props {
  saved?: SavedDataSource;
  initialType?: SourceType;
  onSaved: (source: DataSource) => void;
}

export function SourceForm({ saved, initialType = "sftp", onSaved }: Props) {
  const { message } = App.useApp();
  const isAdmin = useHasRole("admin");
  const initial = saved ? sourceDefinitionOf(saved) : { name: "", type: initialType };
  const keepAs = saved ? `source/${saved.name}` : "new-source";
  const draft = useDraft<DataSource>(initial, { isNew: !saved, keepAs: isAdmin ? keepAs : undefined });
  const saveEdit = useSaveEdit(draft);

  function finish(source: DataSource) {
    draft.forget();
    void message.success(words.saved);
    onSaved(source);
  }
  const test = useSubmit(draft, async (source) => {
    requireSecrets(source, saved);
    const body = saved ? source : withNoStoredSecrets(withTestedKey(draft));
    const outcome = await bodyOf(api.POST("/api/v1/test-data-source", { body }));
    // The daemon remembers a saved source's key by itself.
    if (!saved && outcome.hostKey) {
      rememberTestedKey(draft, source, outcome.hostKey);
    }
    return { tested: source, outcome };
  });
  const save = useSubmit(draft, async (source) => {
    if (!saved) {
      await api.POST("/api/v1/data-sources", { body: withTestedKey(draft) });
      finish(source);
    } else if (await saveEdit(editableSource(saved.name), source)) {
      finish(source);
    }
  });

  /** Saves the key and nothing else. The key of a server that isn't the saved one only goes into the form. */
  async function acceptKey(fingerprint: string) {
    const stored = saved && (await editableSource(saved.name)());
    if (!stored || serverOf(stored.definition) !== serverOf(draft.value)) {
      draft.set("/hostKey", withHostKey(withTestedKey(draft), fingerprint).hostKey);
      void message.info(t("The key is in the form. Save to keep it.", "密钥已填入表单，保存后生效。"));
      return;
    }
    const accepted = withHostKey(stored.definition, fingerprint, saved.seenHostKey);
    await stored.replace(accepted);
    if (isEqual(draft.value, draft.base)) {
      finish(accepted);
      return;
    }
    draft.set("/hostKey", withHostKey(draft.value, fingerprint, saved.seenHostKey).hostKey);
    void message.info(t("The key is saved. Your other changes are not yet.", "密钥已保存，其他修改尚未保存。"));
  }

  return (
    <SourceFormContext value>
      <DraftForm draft={draft} onSubmit={save.mutate} disabled={!isAdmin}>
        <div className="fields three">
          <ChoiceField
            at="/type"
            label={words.type}
            choices={sourceTypeNames}
            onChoose={(type) => switchType(draft, type)}
          />
          <TextField
            at="/name"
            label={words.name}
            required
            disabled={Boolean(saved)}
            placeholder={t("Letters, digits or _", "中英文、数字或 _")}
          />
          <TextField at="/description" label={words.description} />
        </div>
        {/* `saved` follows what others save meanwhile, but the form's fields began from `base`. */}
        <ConnectionFields
          source={draft.value}
          saved={saved && { ...draft.base, secretsSet: saved.secretsSet }}
          trustedKey={saved ? saved.seenHostKey : testedKeyOf(draft)}
        />
        {isAdmin && (
          <Flex vertical gap={16} style={{ marginTop: 8 }}>
            {test.data?.tested === draft.value && (
              <TestOutcome outcome={test.data.outcome} hostKey={testedKeyOf(draft)} onAccept={acceptKey} />
            )}
            <Flex gap={8}>
              <Button type="primary" htmlType="submit" loading={save.isPending}>
                {words.save}
              </Button>
              <Button loading={test.isPending} onClick={() => test.mutate()}>
                {words.testConnection}
              </Button>
            </Flex>
          </Flex>
        )}
      </DraftForm>
    </SourceFormContext>
  );
}
