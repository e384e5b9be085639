import { Link } from "react-router";

import type { Run } from "@/api/schema";
import { paths } from "@/paths";
import { t } from "@/text/language";

/** A deleted job gets no link, since its name may now be another job's. */
export function JobLink({ run: { job, jobDeleted } }: { run: Run }) {
  return jobDeleted ? (
    <span className="muted">{t(`${job} (deleted)`, `${job}（已删除）`)}</span>
  ) : (
    <Link to={paths.job(job)}>{job}</Link>
  );
}
