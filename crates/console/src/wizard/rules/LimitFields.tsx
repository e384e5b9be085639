import { isNotNil } from "es-toolkit";

import { More } from "@/forms/More";
import { NumberField } from "@/forms/NumberField";
import { TextField } from "@/forms/TextField";
import { isCopy } from "@/jobs/job";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { useWizard } from "../context";

export function LimitFields() {
  const { limits, reader } = useWizard().job;
  const hasRatio = isNotNil(limits?.dirtyRatio);
  return (
    <>
      <div className="fields">
        <NumberField at="/limits/channels" placeholder={4} hint={t("Files read at once.", "同时读取的文件数。")} />
        <NumberField at="/limits/bytesPerSecond" placeholder={words.noLimit} unit={1e6} suffix={t("MB/s", "MB/秒")} />
        {!isCopy(reader) && (
          <>
            <NumberField
              at="/limits/dirtyRecords"
              placeholder={hasRatio ? words.noLimit : 0}
              hint={t("With more, the run fails.", "超过则运行失败。")}
            />
            <NumberField at="/limits/dirtyRatio" placeholder={words.noLimit} unit={0.01} suffix="%" />
          </>
        )}
      </div>
      <More title={t("Retries and other limits", "重试与其他限制")}>
        <NumberField at="/retry/attempts" placeholder={3} />
        <TextField at="/retry/interval" placeholder="1m" />
        <TextField at="/limits/timeout" placeholder={words.noLimit} />
        <NumberField at="/limits/recordsPerSecond" placeholder={words.noLimit} />
        <NumberField at="/limits/minRecords" />
        <NumberField at="/maxActiveRuns" placeholder={1} />
        <TextField
          at="/workerGroup"
          placeholder="default"
          hint={t("Only with Temporal.", "仅在使用 Temporal 时生效。")}
        />
      </More>
    </>
  );
}
