import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { Button, Card } from "antd";
import { useState } from "react";
import { useDebounce } from "use-debounce";

import { REFRESH_MS } from "@/api/queries";
import { JobFilter } from "@/jobs/JobFilter";
import { Page } from "@/parts/Page";
import { Paged } from "@/parts/Paged";
import { SearchBox } from "@/parts/SearchBox";
import { useSearchParam } from "@/parts/useSearchParam";
import { useHasRole } from "@/session/user";
import { t } from "@/text/language";

import { FilesTable } from "./FilesTable";
import { deliveredFiles } from "./ledger";
import { MarkDialog } from "./MarkDialog";

export function FilesPage() {
  const [job, setJob] = useSearchParam("job");
  const [search, setSearch] = useSearchParam("search");
  const [settledSearch] = useDebounce(search, 300);
  const [isMarking, setMarking] = useState(false);
  const query = useInfiniteQuery({
    ...deliveredFiles(job, settledSearch),
    placeholderData: keepPreviousData,
    // A search by name reads the whole ledger, so it is not repeated unasked.
    refetchInterval: settledSearch ? false : REFRESH_MS,
  });
  const actions = (
    <>
      <SearchBox
        label={t("Name, pattern or SHA-256", "文件名、通配符或 SHA-256")}
        initial={search}
        onChange={setSearch}
      />
      <JobFilter value={job} onChange={setJob} />
      {useHasRole("operator") && <Button onClick={() => setMarking(true)}>{t("Mark files", "标记文件")}</Button>}
    </>
  );
  const emptyText =
    (job ?? settledSearch)
      ? t("No such file has been loaded, skipped, refused or marked.", "没有符合条件的文件被加载、跳过、拒绝或标记。")
      : t("No file has been loaded yet.", "还没有加载过文件。");
  return (
    <Page title={t("Files", "文件")} subtitle={t("Did we get that file?", "那个文件收到了吗？")} actions={actions}>
      <Card>
        <Paged query={query} emptyText={emptyText}>
          {(files) => <FilesTable files={files} />}
        </Paged>
      </Card>
      {isMarking && <MarkDialog job={job} onClose={() => setMarking(false)} />}
    </Page>
  );
}
