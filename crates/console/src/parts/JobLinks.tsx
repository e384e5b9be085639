import { Flex } from "antd";

import { basePath, paths } from "@/paths";
import { t } from "@/text/language";

/** The jobs that stand in the way of a change. Plain links, since dialogs are drawn outside the router. */
export function JobLinks({ jobs }: { jobs: string[] }) {
  return (
    <Flex gap="4px 12px" wrap>
      <span>{t("These jobs depend on it:", "以下任务依赖于它，请先修改这些任务：")}</span>
      {jobs.map((name) => (
        <a key={name} href={basePath + paths.job(name).slice(1)}>
          {name}
        </a>
      ))}
    </Flex>
  );
}
