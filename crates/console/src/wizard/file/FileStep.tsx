import { Alert, Card } from "antd";
import { useState } from "react";

import { problemOf } from "@/api/client";
import { pathsOf } from "@/jobs/job";
import { DraftContext } from "@/forms/draft";
import { Failure } from "@/parts/Failure";
import { t } from "@/text/language";

import { useWizard } from "../context";
import { ReaderPgpFields } from "../PgpFields";
import { usePreview } from "../queries";
import { FileWriterFields } from "../writer/FileWriterFields";
import { TableWriterFields } from "../writer/TableWriterFields";
import { DateOffer } from "./DateOffer";
import { FindingFields } from "./FindingFields";
import { FormatFields } from "./FormatFields";
import { formatOf } from "./formats";
import { GuessButton } from "./GuessButton";
import { hasEdits } from "./guessed";
import { moveMarker } from "./marker";
import { MarkerFields } from "./MarkerFields";
import { ParserFields } from "./ParserFields";
import { PathField } from "./PathField";
import { PreviewCard } from "./PreviewCard";
import { ReconcileFields } from "./ReconcileFields";
import { Ruler } from "./Ruler";
import { type Known, useGuess } from "./useGuess";

const keptText = t(
  "The format and the columns stay as they were set. “Guess the format” would replace them.",
  "已保留现有的格式和字段设置。如需替换，请点击「自动识别格式」。",
);

export function FileStep() {
  const { draft, job, set, sample, setSample, guessed } = useWizard();
  const preview = usePreview();
  const guess = useGuess();
  const [isKept, setKept] = useState(false);
  const isEdited = hasEdits(job.reader, guessed);
  const hasPath = pathsOf(job).some(Boolean);

  function pick(file: string) {
    set("/reader/path", file);
    moveMarker(job, file, set);
    setSample({ ...sample, file });
    setKept(isEdited);
    if (!isEdited) {
      guess.mutate({ path: file });
    }
  }
  // What the preview refuses shows at its field at once, without waiting for the next step.
  const violations = draft.violations.length > 0 ? draft.violations : (problemOf(preview.query.error)?.errors ?? []);
  const guessFrom = pathsOf(job)[0];
  function guessAgain() {
    setKept(false);
    const { fileFormat, sheet, recordsAt } = job.reader;
    guess.mutate({ path: guessFrom ?? "", fileFormat, sheet, recordsAt });
  }
  function guessBy(known: Known) {
    if (guessFrom && !hasEdits({ ...job.reader, sheet: guessed?.reader.sheet }, guessed)) {
      guess.mutate({ path: guessFrom, ...known });
    }
  }

  return (
    <DraftContext value={{ ...draft, violations }}>
      <Card
        title={t("What to read", "读取设置")}
        extra={guessFrom && <GuessButton asksFirst={isEdited} isBusy={guess.isPending} onGuess={guessAgain} />}
      >
        <PathField onPick={pick} />
        <div className="form-problems">
          <DateOffer />
          {isKept && <Alert type="info" showIcon title={keptText} />}
          {guess.error && <Failure error={guess.error} />}
        </div>
        <FormatFields onKnown={guessBy} />
        {formatOf(job.reader) === "fixed" && <Ruler />}
        <MarkerFields />
        <ReaderPgpFields />
        <ParserFields />
        <FindingFields />
        <ReconcileFields />
      </Card>
      {hasPath && <PreviewCard preview={preview} isGuessing={guess.isPending} />}
      <Card title={t("Where to write", "写入设置")}>
        {"path" in job.writer ? <FileWriterFields writer={job.writer} /> : <TableWriterFields writer={job.writer} />}
      </Card>
    </DraftContext>
  );
}
