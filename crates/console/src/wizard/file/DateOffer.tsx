import { Alert, Button } from "antd";

import { labelAt } from "@/text/labels";
import { t } from "@/text/language";

import { useSampleDate, useWizard } from "../context";
import { datedPaths, type JobPath, pathsWithFixedDates } from "./datedJob";

const offerText = t(
  "A path holds a date. To follow each run's data date, make it:",
  "路径中含有日期。如需随每次运行的业务日期变化，可改为：",
);

const warningText = t(
  "This job has a schedule, but a path holds a fixed date, which stays the same in every run.",
  "此任务按调度运行，但路径中含有固定日期，每次运行都不会变化。",
);

function listOf(paths: JobPath[]) {
  return paths.map(({ pointer, path }) => (
    <div key={pointer}>
      {labelAt(pointer.replace(/\/\d+$/, "")) ?? pointer} <code className="verbatim">{path}</code>
    </div>
  ));
}

/** With `onlyWarns`, it shows only for a job that runs again and again. */
export function DateOffer({ onlyWarns }: { onlyWarns?: boolean }) {
  const { job, set, sample, setSample } = useWizard();
  const { dataDate, changed } = datedPaths(job, useSampleDate());
  const repeats = !["manual", "once"].includes(job.schedule?.type ?? "manual");
  if (changed.length === 0) {
    const fixed = repeats ? pathsWithFixedDates(job) : [];
    return fixed.length > 0 && <Alert type="warning" showIcon title={warningText} description={listOf(fixed)} />;
  }
  function accept() {
    for (const { pointer, path } of changed) {
      set(pointer, path);
    }
    setSample({ ...sample, dataDate });
  }
  return (
    (repeats || !onlyWarns) && (
      <Alert
        type={repeats ? "warning" : "info"}
        showIcon
        title={repeats ? warningText : offerText}
        description={
          <>
            {repeats && t("To follow each run's data date, make it:", "如需随业务日期变化，可改为：")}
            {listOf(changed)}
            <Button type="primary" size="small" style={{ marginTop: 8 }} onClick={accept}>
              {t("Use the data date", "使用业务日期")}
            </Button>
          </>
        }
      />
    )
  );
}
