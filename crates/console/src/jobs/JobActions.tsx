import { CaretRightOutlined } from "@ant-design/icons";
import { Button } from "antd";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api } from "@/api/client";
import type { SavedJob } from "@/api/schema";
import { ActionButton } from "@/parts/ActionButton";
import { LinkButton } from "@/parts/LinkButton";
import { paths } from "@/paths";
import { useHasRole } from "@/session/user";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { JobJsonButton } from "./JobJsonButton";
import { RunNowDialog } from "./RunNowDialog";

export function JobActions({ job }: { job: SavedJob }) {
  const navigate = useNavigate();
  const [isStarting, setStarting] = useState(false);
  const params = { path: { name: job.name } };
  if (!useHasRole("operator")) {
    return <JobJsonButton job={job} />;
  }

  async function remove() {
    await api.DELETE("/api/v1/jobs/{name}", { params });
    await navigate(paths.jobs);
  }
  const question = {
    title: t(`Delete ${job.name}?`, `删除 ${job.name}？`),
    content: t(
      "Its unfinished runs are cancelled. Past runs, loaded data and the list of its files stay.",
      "未结束的运行将被取消。历史运行、已写入的数据和已加载文件的记录会保留。",
    ),
  };
  return (
    <>
      <ActionButton type="text" danger confirm={question} action={remove}>
        {words.delete}
      </ActionButton>
      <JobJsonButton job={job} />
      <LinkButton to={paths.editJob(job.name)}>{words.edit}</LinkButton>
      <ActionButton action={() => api.POST(`/api/v1/jobs/{name}/${job.paused ? "resume" : "pause"}`, { params })}>
        {job.paused ? t("Resume", "恢复调度") : t("Pause", "暂停调度")}
      </ActionButton>
      <Button type="primary" icon={<CaretRightOutlined aria-hidden />} onClick={() => setStarting(true)}>
        {t("Run now", "立即运行")}
      </Button>
      {isStarting && <RunNowDialog job={job} onClose={() => setStarting(false)} />}
    </>
  );
}
