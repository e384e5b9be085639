import { useQuery } from "@tanstack/react-query";
import { Select } from "antd";

import { jobs } from "@/api/queries";
import { t } from "@/text/language";
import { words } from "@/text/names";

export function JobFilter({ value, onChange }: { value?: string; onChange: (job?: string) => void }) {
  return (
    <Select
      allowClear
      showSearch
      virtual
      aria-label={words.job}
      placeholder={t("All jobs", "全部任务")}
      style={{ width: 220 }}
      options={useQuery(jobs).data?.map(({ name }) => ({ value: name }))}
      value={value}
      onChange={(name) => onChange(name)}
    />
  );
}
