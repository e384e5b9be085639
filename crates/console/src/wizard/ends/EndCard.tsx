import { Button, Card, Modal, Select } from "antd";
import { useState } from "react";

import type { DataSource, SavedDataSource, SourceType } from "@/api/schema";
import { type Binding, Field } from "@/forms/Field";
import { keepTabFromList, useListSearch } from "@/forms/useListSearch";
import { useHasRole } from "@/session/user";
import { SavedSourceTest } from "@/sources/SavedSourceTest";
import { addressOf } from "@/sources/source";
import { SourceForm } from "@/sources/SourceForm";
import { t } from "@/text/language";
import { sourceTypeNames, words } from "@/text/names";

interface Props {
  at: string;
  title: string;
  label?: string;
  /** Shown until a data source is chosen. */
  hint?: string;
  sources: SavedDataSource[];
  chosen: string;
  usualType: SourceType;
  onChoose: (source: DataSource) => void;
}

const noneText = t("There is none yet. An administrator can add one.", "还没有可用的数据源，管理员可以添加。");

function SourceChoice({
  binding,
  sources,
  onChoose,
}: Pick<Props, "sources" | "onChoose"> & { binding: Binding<string> }) {
  const { value, set, input, typed } = binding;
  const options = sources.map(({ name, type }) => ({ value: name, label: `${name} · ${sourceTypeNames[type]}` }));
  const choose = (chosen: string) => sources.filter(({ name }) => name === chosen).forEach(onChoose);
  const search = useListSearch(options, choose, typed, () => set(value));
  return (
    <div onKeyDownCapture={keepTabFromList}>
      <Select<string, (typeof options)[number]>
        {...input}
        {...search}
        placeholder={t("Choose a data source", "请选择数据源")}
        notFoundContent={sources.length === 0 ? noneText : undefined}
        options={options}
        value={value || undefined}
        onChange={choose}
      />
    </div>
  );
}

export function EndCard({ at, title, label, hint, sources, chosen, usualType, onChoose }: Props) {
  const [isAdding, setAdding] = useState(false);
  const isAdmin = useHasRole("admin");
  const source = sources.find(({ name }) => name === chosen);

  const add = isAdmin && (
    <Button type="link" size="small" onClick={() => setAdding(true)}>
      {words.newSource}
    </Button>
  );
  function take(added: DataSource) {
    setAdding(false);
    onChoose(added);
  }
  return (
    <Card title={title} extra={add} role="region" aria-label={title}>
      <Field<string>
        at={at}
        label={label}
        required
        hint={source ? <span className="verbatim">{addressOf(source)}</span> : hint}
      >
        {(binding) => <SourceChoice binding={binding} sources={sources} onChoose={onChoose} />}
      </Field>
      {source && <SavedSourceTest key={source.name} source={source} />}
      {isAdding && (
        <Modal
          open
          title={words.newSource}
          footer={null}
          width={760}
          mask={{ closable: false }}
          onCancel={() => setAdding(false)}
        >
          <SourceForm initialType={usualType} onSaved={take} />
        </Modal>
      )}
    </Card>
  );
}
