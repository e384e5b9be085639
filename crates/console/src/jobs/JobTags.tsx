import { useQuery } from "@tanstack/react-query";
import { Flex, Select, Tag } from "antd";
import { uniq } from "es-toolkit";
import { createSearchParams, Link } from "react-router";

import { jobs } from "@/api/queries";
import { paths } from "@/paths";
import { t } from "@/text/language";
import { words } from "@/text/names";

export function JobTags({ tags = [] }: { tags?: string[] }) {
  return (
    <Flex gap={4} wrap>
      {tags.map((tag) => (
        <Link key={tag} to={`${paths.jobs}?${createSearchParams({ tag }).toString()}`}>
          <Tag>{tag}</Tag>
        </Link>
      ))}
    </Flex>
  );
}

/** Shown only once some job has a tag. */
export function TagFilter({ value, onChange }: { value?: string; onChange: (tag?: string) => void }) {
  const tags = uniq(useQuery(jobs).data?.flatMap((job) => job.tags ?? []) ?? []).toSorted();
  return (
    (tags.length > 0 || value) && (
      <Select
        allowClear
        showSearch
        aria-label={words.tags}
        placeholder={t("All tags", "全部标签")}
        style={{ width: 160 }}
        options={tags.map((tag) => ({ value: tag }))}
        value={value}
        onChange={(tag) => onChange(tag)}
      />
    )
  );
}
