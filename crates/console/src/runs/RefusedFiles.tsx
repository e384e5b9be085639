import { useQuery } from "@tanstack/react-query";
import { Card, Flex } from "antd";

import { api } from "@/api/client";
import { allItems } from "@/api/paging";
import { runPartsKey } from "@/api/queries";
import type { Run } from "@/api/schema";
import { forgetFiles, forgetting, markFiles, marking } from "@/files/ledger";
import { ActionButton } from "@/parts/ActionButton";
import { LinkButton } from "@/parts/LinkButton";
import { paths } from "@/paths";
import { errorNames } from "@/text/errors";
import { formatCount, formatList, withVisibleControls } from "@/text/format";
import { t } from "@/text/language";
import { words } from "@/text/names";
import { stepOf } from "@/wizard/stepKeys";

/** The field of the job that settles each refusal for good. */
const settings = {
  alreadyLoaded: "/reader/onlyNew",
  fileRevised: "/reader/onRevised",
  duplicateFile: "/reader/onDuplicate",
};

type Refusal = keyof typeof settings;

const FILES_NAMED = 3;

function describeFiles(files: string[]): string {
  const more = formatCount(files.length - FILES_NAMED);
  const named = formatList(files.slice(0, FILES_NAMED).map(withVisibleControls));
  return files.length > FILES_NAMED ? named + t(` and ${more} more`, ` 及另外 ${more} 个文件`) : named;
}

const reloadQuestion = {
  title: t("Have you deleted their rows from the target?", "是否已从目标中删除这些文件的记录？"),
  content: t("If you have not, they land twice.", "如果没有删除，这些记录会重复。"),
};

function WaysOn({ run, refusal, files }: { run: Run; refusal: Refusal; files: string[] }) {
  const retry = (body: { onlyNew?: boolean; reload?: boolean } = {}) =>
    api.POST("/api/v1/runs/{id}/retry", { params: { path: { id: run.id } }, body });
  // The run goes on as it was started, apart from these files.
  const goOn = () => retry({ onlyNew: run.onlyNew });
  const named = describeFiles(files);
  const pointer = settings[refusal];
  return (
    <Flex vertical gap={8} role="group" aria-label={errorNames[refusal]}>
      <strong>{errorNames[refusal]}</strong>
      <span className="mono verbatim">{named}</span>
      <Flex gap={8} wrap>
        {refusal === "alreadyLoaded" && (
          <>
            <ActionButton type="primary" action={() => retry({ onlyNew: true })}>
              {words.skipLoaded}
            </ActionButton>
            <ActionButton confirm={reloadQuestion} action={() => retry({ reload: true })}>
              {words.loadAgain}
            </ActionButton>
          </>
        )}
        <ActionButton
          confirm={{ title: t(`Mark ${named} as loaded?`, `将 ${named} 标记为已加载？`), content: marking.effect }}
          action={() => markFiles(run.job, { paths: files, dataDate: run.dataDate }).then(goOn)}
        >
          {t("Mark and go on", "标记并继续")}
        </ActionButton>
        {refusal !== "duplicateFile" && (
          <ActionButton
            confirm={{ title: t(`Forget ${named}?`, `清除 ${named} 的记录？`), content: forgetting.effect }}
            action={() => forgetFiles(run.job, files).then(goOn)}
          >
            {t("Forget and load as new", "清除记录并加载")}
          </ActionButton>
        )}
        <LinkButton to={`${paths.editJob(run.job)}?step=${stepOf({ pointer }) + 1}#${pointer}`}>
          {t("Change the job's setting", "修改任务设置")}
        </LinkButton>
      </Flex>
    </Flex>
  );
}

/** The ways on from the files that a failed run has refused as seen before. Each of them retries the run. */
export function RefusedFiles({ run }: { run: Run }) {
  const path = { id: run.id };
  const { data: failed = [] } = useQuery({
    queryKey: [...runPartsKey(run.id), "failedFiles", run.attempt],
    queryFn: () =>
      allItems((page) => api.GET("/api/v1/runs/{id}/files", { params: { path, query: { ...page, state: "failed" } } })),
  });
  const groups = (Object.keys(settings) as Refusal[])
    .map((refusal) => ({ refusal, files: failed.filter((file) => file.refusal === refusal).map((file) => file.path) }))
    .filter(({ files }) => files.length > 0);
  return (
    groups.length > 0 && (
      <Card title={t("Refused files", "被拒绝的文件")}>
        <div className="stack">
          {groups.map((group) => (
            <WaysOn key={group.refusal} run={run} {...group} />
          ))}
        </div>
      </Card>
    )
  );
}
