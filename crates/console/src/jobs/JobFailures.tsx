import { useQuery } from "@tanstack/react-query";
import { Alert, Flex } from "antd";

import { AttentionNote } from "@/overview/AttentionNote";
import { DismissButton } from "@/overview/DismissButton";
import { failuresOf } from "@/overview/queries";
import { AboutJob } from "@/parts/KeyedText";
import { LinkButton } from "@/parts/LinkButton";
import { paths } from "@/paths";
import { describeDate } from "@/runs/run";
import { t } from "@/text/language";

/** The failures whose data has not landed, however many runs have come since. */
export function JobFailures({ name }: { name: string }) {
  const item = useQuery(failuresOf(name)).data;
  if (!item) {
    return null;
  }
  const description = (
    <Flex vertical gap={8}>
      <AboutJob name={name}>
        <AttentionNote item={item} />
      </AboutJob>
      <Flex gap={8}>
        <LinkButton size="small" to={paths.run(item.run.id)}>
          {t("Open", "查看")}
        </LinkButton>
        <DismissButton item={item} />
      </Flex>
    </Flex>
  );
  return (
    <Alert
      type="error"
      showIcon
      title={t("Not landed: ", "未写入：") + describeDate(item.run)}
      description={description}
    />
  );
}
