import type { FileFormat } from "@/api/schema";
import { ChoiceField } from "@/forms/ChoiceField";
import { DelimiterField } from "@/forms/DelimiterField";
import { EncodingField } from "@/forms/EncodingField";
import { FlagField } from "@/forms/FlagField";
import { NumberField } from "@/forms/NumberField";
import { pathsOf } from "@/jobs/job";
import { fileFormatNames } from "@/text/names";

import { useWizard } from "../context";

export function FormatFields() {
  const { job, set } = useWizard();
  // The settings of the parser that is not in use would be refused.
  function chooseFormat(format: FileFormat) {
    const isText = format === "text";
    set("/reader/fileFormat", format);
    set("/reader/textReaderConfig", isText ? (job.reader.textReaderConfig ?? {}) : undefined);
    set("/reader/csvReaderConfig", isText ? undefined : job.reader.csvReaderConfig);
  }
  return (
    <div className="fields">
      <ChoiceField at="/reader/fileFormat" choices={fileFormatNames} fallback="csv" onChoose={chooseFormat} />
      <DelimiterField at="/reader/fieldDelimiter" />
      <EncodingField at="/reader/encoding" />
      <NumberField at="/reader/skipLines" countsFrom={1} placeholder={1} />
      <FlagField at="/reader/skipHeader" />
      <FlagField at="/reader/successMarker" enables={{ path: markerBeside(pathsOf(job)[0] ?? "") }} />
    </div>
  );
}

/** In the path's deepest folder that has no wildcard. A slash inside a date's pattern ends no folder. */
function markerBeside(path: string): string {
  return `${/^(?:\{[^}]*\}|[^{*?])*\//.exec(path)?.[0] ?? "/"}_SUCCESS`;
}
