import type { Reader } from "@/api/schema";

const ESCAPE = /\\([tnr]|x[\da-fA-F]{2}|u[\da-fA-F]{4}|[0-7]{1,3})/g;

/** As the daemon decides it: a `text` file is still read by the CSV parser unless something asks for the other. */
export function usesTextParser({ fileFormat, fieldDelimiter, textReaderConfig }: Reader): boolean {
  const hasLongDelimiter = Array.from((fieldDelimiter ?? ",").replace(ESCAPE, "_")).length > 1;
  return fileFormat === "text" && (hasLongDelimiter || Boolean(textReaderConfig));
}
