import { useQuery } from "@tanstack/react-query";
import { createContext, type ReactNode, use } from "react";
import { Link, useLocation } from "react-router";

import { job as jobQuery } from "@/api/queries";
import type { Job } from "@/api/schema";
import { paths } from "@/paths";
import { useHasRole } from "@/session/user";
import { type NamedKey, quoted, splitAtKeys } from "@/text/keys";
import { stepOf } from "@/wizard/stepKeys";

/** The job that the errors on a page are about, and the address of its form. */
export const JobFormContext = createContext<{ job: Job; path: string } | undefined>(undefined);

/** Whether the fields of a data source are on the page. */
export const SourceFormContext = createContext(false);

/** Makes the keys in the errors inside it lead to the fields of a saved job. */
export function AboutJob({ name, children }: { name: string; children: ReactNode }) {
  const { data: job } = useQuery(jobQuery(name));
  return <JobFormContext value={job && { job, path: paths.editJob(name) }}>{children}</JobFormContext>;
}

function KeyLink({ named: { pointer, label, isOfSource }, message }: { named: NamedKey; message: string }) {
  const form = use(JobFormContext);
  const isInSourceForm = use(SourceFormContext);
  const mayEdit = useHasRole(isOfSource ? "admin" : "operator");
  const { search } = useLocation();

  function address(): string | undefined {
    if (!isOfSource) {
      return form && `${form.path}?step=${stepOf({ pointer }) + 1}`;
    }
    if (isInSourceForm || !form) {
      return isInSourceForm ? search : undefined;
    }
    // A message about a server names its data source.
    const { reader, writer } = form.job;
    return paths.source(message.includes(`\`${writer.dataSource}\``) ? writer.dataSource : reader.dataSource);
  }
  const to = mayEdit ? address() : undefined;
  return to === undefined ? quoted(label) : <Link to={`${to}#${pointer}`}>{quoted(label)}</Link>;
}

interface Props {
  text: string;
  /** Makes `text` the advice on this message. Only advice is Longshore's own text throughout. */
  about?: string;
}

/** A text of the daemon's, with each key that it names as the label of its field, and a link to it. */
export function KeyedText({ text, about }: Props) {
  const isAdvice = about !== undefined;
  const withCode = (plain: string) =>
    plain.split("`").map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part));
  return splitAtKeys(text, { quotesUser: !isAdvice }).map((piece, index) =>
    typeof piece === "string" ? (
      <span key={index}>{isAdvice ? withCode(piece) : piece}</span>
    ) : (
      <KeyLink key={index} named={piece} message={about ?? text} />
    ),
  );
}
