import { useQuery } from "@tanstack/react-query";

import { jobs } from "@/api/queries";
import { ListField } from "@/forms/ListField";
import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";

import { useWizard } from "../context";

export function AfterFields() {
  const { job, set } = useWizard();
  const others = useQuery(jobs).data?.filter(({ name }) => name !== job.name) ?? [];
  return (
    <>
      <ListField
        at="/after"
        options={others.map(({ name }) => ({ value: name, label: name }))}
        hint={t("They must succeed for the same data date.", "它们须先在同一业务日期运行成功。")}
        onEdit={(names) => names ?? set("/afterTimeout", undefined)}
      />
      {Boolean(job.after?.length) && <TextField at="/afterTimeout" placeholder="24h" />}
    </>
  );
}
