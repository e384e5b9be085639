import { NumberField } from "@/forms/NumberField";
import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";

import { useWizard } from "../context";

const AT = "/reader/successMarker";

export function MarkerFields() {
  if (!useWizard().job.reader.successMarker) {
    return null;
  }
  return (
    <div className="fields">
      <TextField
        at={`${AT}/path`}
        hint={t("Nothing is read until it exists.", "该文件出现后才开始读取。")}
        required
        mono
        wide
      />
      <TextField at={`${AT}/interval`} placeholder="1m" />
      <NumberField at={`${AT}/retries`} placeholder={60} />
      <NumberField at={`${AT}/timeoutMs`} placeholder={60} unit={1000} suffix={t("s", "秒")} />
    </div>
  );
}
