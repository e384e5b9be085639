// What a run waits for, and by when it should be done.

import { Fragment, type ReactNode } from "react";
import { Link } from "react-router";

import type { Run } from "@/api/schema";
import { KeyedText } from "@/parts/KeyedText";
import { paths } from "@/paths";
import { formatJobTime } from "@/text/format";
import { t } from "@/text/language";

export function describeWait({ waitsFor, reason }: Run): ReactNode {
  switch (waitsFor?.kind) {
    case "run":
      return (
        <>
          {t("It waits for ", "正在等待")}
          <Link to={paths.run(waitsFor.runId)}>{t("another run of this job", "此任务的另一次运行")}</Link>
          {t(" to end.", "结束。")}
        </>
      );
    case "slot":
      return t(
        "It waits for a free slot: the daemon runs only so many at once.",
        "正在等待空闲名额：同时运行的数量有上限。",
      );
    case "jobs":
      return (
        <>
          {t("It waits for ", "正在等待上游任务 ")}
          {waitsFor.jobs.map((name, index) => (
            <Fragment key={name}>
              {index > 0 && t(", ", "、")}
              <Link to={paths.job(name)}>{name}</Link>
            </Fragment>
          ))}
          {t(" to succeed for its data date.", " 在同一业务日期运行成功。")}
        </>
      );
    case "connection":
      return t(
        `It waits for a connection to ${waitsFor.dataSource}.`,
        `正在等待与数据源 ${waitsFor.dataSource} 的连接。`,
      );
    case "data":
      return t(`It waits for data from ${waitsFor.dataSource}.`, `正在等待数据源 ${waitsFor.dataSource} 发送数据。`);
    case "target":
      return t(
        `It waits for ${waitsFor.dataSource} to begin the load. Another load may hold a lock there.`,
        `正在等待 ${waitsFor.dataSource} 开始写入，可能有其他写入持有锁。`,
      );
    case "memory":
      return t("It waits for memory, which other runs are using.", "正在等待其他运行释放内存。");
    case "stalledRuns":
      return t(
        `It waits behind other runs of ${waitsFor.dataSource}, which are stalled.`,
        `数据源 ${waitsFor.dataSource} 的其他运行已停滞，正在排队等待。`,
      );
    case undefined:
      return reason && <KeyedText text={reason} />;
  }
}

export function describeDeadline({ deadline }: Run): string | undefined {
  if (!deadline) {
    return undefined;
  }
  const time = formatJobTime(deadline.at);
  if (deadline.event === "lateStart") {
    return deadline.missed
      ? t(`Late: it was to start by ${time}.`, `已延迟：应在 ${time} 前开始。`)
      : t(`It is to start by ${time}.`, `应在 ${time} 前开始。`);
  }
  return deadline.missed
    ? t(`Late: it was to finish by ${time}.`, `已延迟：应在 ${time} 前完成。`)
    : t(`It is to finish by ${time}.`, `应在 ${time} 前完成。`);
}
