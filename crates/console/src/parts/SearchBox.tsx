import { SearchOutlined } from "@ant-design/icons";
import { Input } from "antd";

import { t } from "@/text/language";

export function matches(search: string | undefined, ...texts: (string | null | undefined)[]): boolean {
  return texts.some((text) => text?.toLowerCase().includes(search?.trim().toLowerCase() ?? ""));
}

interface Props {
  initial?: string;
  label?: string;
  onChange: (search: string) => void;
}

export function SearchBox({ initial, label = t("Search", "搜索"), onChange }: Props) {
  return (
    <Input
      allowClear
      prefix={<SearchOutlined className="muted" aria-hidden />}
      placeholder={label}
      aria-label={label}
      style={{ width: 250 }}
      defaultValue={initial}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}
