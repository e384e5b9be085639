import { useInfiniteQuery } from "@tanstack/react-query";
import { Alert, Card } from "antd";

import { runs } from "@/api/queries";
import { Page } from "@/parts/Page";
import { paths } from "@/paths";
import { RunsTable } from "@/runs/RunsTable";
import { t } from "@/text/language";
import { words } from "@/text/names";

export function MissingJob({ name }: { name: string }) {
  const hasRuns = Boolean(useInfiniteQuery(runs({ job: name })).data?.length);
  const text = hasRuns
    ? t("This job has been deleted. Its past runs are kept.", "此任务已被删除，历史运行记录仍然保留。")
    : t("There is no job of this name. It may have been deleted.", "没有这个任务，它可能已被删除。");
  return (
    <Page title={name} parent={{ to: paths.jobs, name: words.jobs }}>
      <Alert type="warning" showIcon title={text} />
      {hasRuns && (
        <Card title={words.runs}>
          <RunsTable filter={{ job: name }} emptyText={text} />
        </Card>
      )}
    </Page>
  );
}
