import { useQuery } from "@tanstack/react-query";
import { Alert } from "antd";

import { api, bodyOf } from "@/api/client";
import type { SavedJob } from "@/api/schema";
import { useHasRole } from "@/session/user";
import { formatTime } from "@/text/format";
import { t } from "@/text/language";
import { describeViolation } from "@/text/violations";

import { definitionOf } from "./job";

/** A missed delivery, and what the daemon finds doubtful in the job. */
export function JobWarnings({ job }: { job: SavedJob }) {
  const body = definitionOf(job);
  const { data } = useQuery({
    queryKey: ["jobWarnings", body],
    queryFn: () => bodyOf(api.POST("/api/v1/validate-job", { body })),
    enabled: useHasRole("operator"),
  });
  const due = job.overdueSince && formatTime(job.overdueSince);
  return (
    <>
      {due && (
        <Alert
          type="error"
          showIcon
          title={t(`Overdue: a delivery was due by ${due}.`, `逾期未送达：文件应在 ${due} 前送达。`)}
        />
      )}
      {data?.warnings.map((warning) => (
        <Alert
          key={warning.pointer + warning.detail}
          type="warning"
          role="status"
          showIcon
          title={describeViolation(warning)}
        />
      ))}
    </>
  );
}
