import type { ReaderFormat, WidthUnit } from "@/api/schema";
import { ChoiceField } from "@/forms/ChoiceField";
import { DelimiterField } from "@/forms/DelimiterField";
import { switchVariant } from "@/forms/draft";
import { EncodingField } from "@/forms/EncodingField";
import { FlagField } from "@/forms/FlagField";
import { NumberField } from "@/forms/NumberField";
import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";
import { readerFormatNames } from "@/text/names";

import { useWizard } from "../context";
import { FORMAT_KEYS, type FormatKey, formatOf, isDelimited, usesKey } from "./formats";
import { HeaderField } from "./HeaderField";
import { markerBeside } from "./marker";
import { SheetField } from "./SheetField";
import type { Known } from "./useGuess";

const widthUnits: Record<WidthUnit, string> = {
  bytes: t("Bytes", "字节"),
  characters: t("Characters", "字符"),
};

/** `onKnown` hears of a choice after which the guessed columns no longer fit. */
export function FormatFields({ onKnown }: { onKnown: (known: Known) => void }) {
  const { draft, job, set } = useWizard();
  const format = formatOf(job.reader);
  const uses = (key: FormatKey) => usesKey(format, key);
  // The keys of a format or a parser that is not in use would be refused.
  function chooseFormat(chosen: ReaderFormat) {
    const parserOf = (of: ReaderFormat) => (of === "text" ? "text" : isDelimited(of) ? "csv" : "none");
    const change = { from: parserOf(format), to: parserOf(chosen) };
    set("/reader/fileFormat", chosen);
    switchVariant(draft, "/reader/textReaderConfig", change, chosen === "text" ? {} : undefined);
    switchVariant(draft, "/reader/csvReaderConfig", change, undefined);
    for (const key of FORMAT_KEYS) {
      switchVariant(draft, `/reader/${key}`, { from: String(uses(key)), to: String(usesKey(chosen, key)) }, undefined);
    }
    if (!isDelimited(chosen)) {
      onKnown({ fileFormat: chosen });
    }
  }
  return (
    <div className="fields">
      <ChoiceField at="/reader/fileFormat" choices={readerFormatNames} fallback="auto" onChoose={chooseFormat} />
      {uses("fieldDelimiter") && (
        <DelimiterField at="/reader/fieldDelimiter" placeholder={t("Comma, or the header's", "逗号，或按表头识别")} />
      )}
      {uses("sheet") && <SheetField onPick={(sheet) => onKnown({ sheet })} />}
      {uses("recordsAt") && (
        <TextField at="/reader/recordsAt" placeholder={t("The top, or such as /data", "顶层，或例如 /data")} mono />
      )}
      {uses("widthUnit") && <ChoiceField at="/reader/widthUnit" choices={widthUnits} fallback="bytes" />}
      {uses("encoding") && <EncodingField at="/reader/encoding" />}
      {uses("skipLines") && <NumberField at="/reader/skipLines" countsFrom={1} placeholder={1} />}
      {format === "fixed" ? <FlagField at="/reader/skipHeader" /> : uses("skipHeader") && <HeaderField />}
      <FlagField at="/reader/successMarker" enables={{ path: markerBeside(job.reader.path) }} />
    </div>
  );
}
