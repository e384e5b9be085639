import type { FileFormat } from "@/api/schema";
import { ChoiceField } from "@/forms/ChoiceField";
import { DelimiterField } from "@/forms/DelimiterField";
import { switchVariant } from "@/forms/draft";
import { EncodingField } from "@/forms/EncodingField";
import { FlagField } from "@/forms/FlagField";
import { NumberField } from "@/forms/NumberField";
import { t } from "@/text/language";
import { fileFormatNames } from "@/text/names";

import { useWizard } from "../context";
import { HeaderField } from "./HeaderField";
import { markerBeside } from "./marker";

export function FormatFields() {
  const { draft, job, set } = useWizard();
  // The settings of the parser that is not in use would be refused.
  function chooseFormat(format: FileFormat) {
    const parserOf = (of?: FileFormat) => (of === "text" ? "text" : "csv");
    const change = { from: parserOf(job.reader.fileFormat), to: parserOf(format) };
    set("/reader/fileFormat", format);
    switchVariant(draft, "/reader/textReaderConfig", change, format === "text" ? {} : undefined);
    switchVariant(draft, "/reader/csvReaderConfig", change, undefined);
  }
  return (
    <div className="fields">
      <ChoiceField at="/reader/fileFormat" choices={fileFormatNames} fallback="csv" onChoose={chooseFormat} />
      <DelimiterField at="/reader/fieldDelimiter" placeholder={t("Comma, or the header's", "逗号，或按表头识别")} />
      <EncodingField at="/reader/encoding" />
      <NumberField at="/reader/skipLines" countsFrom={1} placeholder={1} />
      <HeaderField />
      <FlagField at="/reader/successMarker" enables={{ path: markerBeside(job.reader.path) }} />
    </div>
  );
}
