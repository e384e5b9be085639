import { useQuery } from "@tanstack/react-query";
import { Select } from "antd";

import { tables } from "@/api/queries";
import { Field } from "@/forms/Field";
import { SuggestField } from "@/forms/SuggestField";
import { keepTabFromList } from "@/forms/useListSearch";
import { t } from "@/text/language";

import { useWizard } from "../context";
import { columnNames, listedColumns } from "../file/columns";
import { SqlField } from "./SqlField";

export function TableFields({ datesHint }: { datesHint: string }) {
  const { reader } = useWizard().job;
  const listed = useQuery({ ...tables(reader.dataSource), enabled: Boolean(reader.dataSource) }).data ?? [];
  const offered = listed.find(({ name }) => name === reader.table)?.columns ?? [];
  const names = columnNames(reader);
  // A column that stays keeps the keys that only the JSON view shows.
  const columnCalled = (name: string) => listedColumns(reader)[names.indexOf(name)] ?? { name };
  return (
    <>
      <SuggestField at="/reader/table" required suggestions={listed.map(({ name }) => name)} />
      <Field at="/reader/column" wide>
        {({ set, input }) => (
          <div onKeyDownCapture={keepTabFromList}>
            <Select<string[]>
              {...input}
              mode="tags"
              tokenSeparators={[",", "，"]}
              placeholder={t("All of them", "全部字段")}
              options={offered.map(({ name }) => ({ value: name }))}
              value={names}
              onChange={(chosen) =>
                set(chosen.length > 0 ? chosen.map((name) => columnCalled(name.trim())) : undefined)
              }
            />
          </div>
        )}
      </Field>
      <SqlField at="/reader/where" placeholder="dt = '{TX_DATE}'" hint={datesHint} />
    </>
  );
}
