import { isNotNil } from "es-toolkit";

import { switchVariant } from "@/forms/draft";
import { NumberField } from "@/forms/NumberField";
import { TextField } from "@/forms/TextField";
import { VariantField } from "@/forms/VariantField";
import { t } from "@/text/language";

import { useWizard } from "../context";
import { markerBeside } from "./marker";

const AT = "/reader/successMarker";

const scopes = {
  path: t("One marker for the delivery", "整批一个标识文件"),
  perFile: t("One for each file", "每个文件各一个"),
};

const perFileHint = t(
  "{file} is the file's name, and {stem} its name without the extension. A file without its marker is left for a later run.",
  "{file} 代表文件名，{stem} 代表不含扩展名的文件名。尚无标识的文件留待以后的运行。",
);

export function MarkerFields() {
  const { draft, job } = useWizard();
  const marker = job.reader.successMarker;
  if (!marker) {
    return null;
  }
  const scope = isNotNil(marker.perFile) ? "perFile" : "path";
  function chooseScope(to: keyof typeof scopes) {
    switchVariant(draft, `${AT}/path`, { from: scope, to }, to === "path" ? markerBeside(job.reader.path) : undefined);
    switchVariant(draft, `${AT}/perFile`, { from: scope, to }, to === "perFile" ? "{file}.ok" : undefined);
  }
  return (
    <div className="fields">
      <VariantField choices={scopes} value={scope} onChoose={chooseScope} />
      <TextField
        at={`${AT}/${scope}`}
        hint={scope === "path" ? t("Nothing is read until it exists.", "该文件出现后才开始读取。") : perFileHint}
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
