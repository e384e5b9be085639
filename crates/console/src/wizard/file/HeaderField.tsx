import { App, Checkbox } from "antd";

import { Field } from "@/forms/Field";
import { t } from "@/text/language";

import { useWizard } from "../context";
import { usePreview } from "../queries";
import { headingOf, isSameName, listedColumns } from "./columns";
import { setLayout, withHeader, withoutHeader } from "./layout";

const inListedOrderText = t(
  "The columns now take the fields in the order in which they are listed. Check the preview.",
  "各字段现按列出的顺序依次读取，请核对预览。",
);

/** A column that is found by its heading implies a header, so the columns change with this key. */
export function HeaderField() {
  const { message } = App.useApp();
  const { job, set, guessed } = useWizard();
  const columns = listedColumns(job.reader);
  const wanted = columns.flatMap((column) => headingOf(column) ?? []);
  const guessedHeadings = guessed?.reader.skipHeader && listedColumns(guessed.reader).map(({ name }) => name ?? "");
  const { query } = usePreview({
    enabled: (wanted.length > 0 || guessed !== undefined) && !guessedHeadings,
    changes: { column: undefined, skipHeader: true, reconcile: undefined, onRevised: undefined },
  });
  const headings = guessedHeadings || (query.data?.columns.map(({ name }) => name) ?? []);

  function tick(hasHeader: boolean) {
    set("/reader/skipHeader", hasHeader);
    if (hasHeader && guessed && columns.length > 0) {
      setLayout(set, withHeader(job, headings));
    } else if (!hasHeader && wanted.length > 0) {
      const areAllFound = wanted.every((name) => headings.some((heading) => isSameName(heading, name)));
      setLayout(set, withoutHeader(job, areAllFound ? headings : wanted, Boolean(guessedHeadings)));
      if (!areAllFound) {
        void message.warning(inListedOrderText, 8);
      }
    }
  }
  return (
    <Field<boolean> at="/reader/skipHeader" bare>
      {({ value, input }) => (
        <Checkbox
          id={input.id}
          checked={Boolean(value) || wanted.length > 0}
          disabled={query.isLoading}
          onChange={({ target }) => tick(target.checked)}
        >
          {input["aria-label"]}
        </Checkbox>
      )}
    </Field>
  );
}
