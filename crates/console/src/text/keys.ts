// The daemon's messages name keys in backticks, as a job file spells them. In the console they become labels.

import { jobLabels, listedPointer, sourceLabels } from "./labels";
import { t } from "./language";
import { words } from "./names";

export interface NamedKey {
  pointer: string;
  label: string;
  isOfSource: boolean;
}

const keys: NamedKey[] = [
  ...Object.entries(sourceLabels).map(([pointer, label]) => ({ pointer, label, isOfSource: true })),
  ...Object.entries(jobLabels).map(([pointer, label]) => ({ pointer, label, isOfSource: false })),
];

const parentOf = (pointer: string): string => pointer.slice(0, pointer.lastIndexOf("/"));

/** The key that `name` stands for, as in `stableFor` or `limits.timeout`. Of namesakes, the closest to `near` wins. */
export function findKey(name: string, near = ""): NamedKey | undefined {
  const ending = listedPointer(`/${name.replaceAll(".", "/")}`);
  const found = keys.filter(({ pointer }) => pointer.endsWith(ending));
  for (let scope = parentOf(listedPointer(near)); scope; scope = parentOf(scope)) {
    const neighbour = found.find(({ pointer }) => pointer === scope + ending);
    if (neighbour) {
      return neighbour;
    }
  }
  return (
    found.find(({ pointer }) => pointer === ending) ?? found.find(({ pointer }) => !pointer.includes("*")) ?? found[0]
  );
}

/** Keys that are plain words too. Where a message quotes one, it may be the name of a user's column. */
const isPlainWord = (name: string): boolean => /^[a-z]+$/.test(name);

export interface KeyOptions {
  /** The pointer of the key that the text is about. */
  near?: string;
  /** Whether the text may quote the user's names, as a message does and advice doesn't. */
  quotesUser?: boolean;
}

export const quoted = (label: string): string => t(`“${label}”`, `「${label}」`);

/** The daemon also writes for the command line and the API. The console has buttons for these. */
const controls = {
  "`--only-new`": quoted(words.skipLoaded),
  "`--reload`": quoted(words.loadAgain),
  "retry with `committed` true or false": "say whether they are there",
  "指定 `committed` 为 true 或 false": "选择",
};

const withControls = (text: string): string =>
  Object.entries(controls).reduce((outer, [flag, control]) => outer.replaceAll(flag, control), text);

/** Such as `fieldCount: 1`. */
const KEY_WITH_VALUE = /`([a-z]+[A-Z.][A-Za-z.]*): ([^`]+)`/g;

const splitSetting = (whole: string, name: string, value: string): string =>
  findKey(name) ? `\`${name}\`: ${value}` : whole;

const childOf = (parent: string | undefined, name: string): NamedKey | undefined =>
  parent ? keys.find(({ pointer }) => pointer === `${parent}/${name}`) : undefined;

/** The text in pieces: keys that have a field, and the text between them. */
export function splitAtKeys(text: string, { near, quotesUser }: KeyOptions): (string | NamedKey)[] {
  // In "`reader.pgp` needs a `privateKey`", the key is that of PGP, and not a data source's.
  const leadingName = /^`([a-z]+\.[A-Za-z.]+)`/.exec(text)?.[1];
  const subject = leadingName ? findKey(leadingName)?.pointer : near;
  return withControls(text)
    .replace(KEY_WITH_VALUE, splitSetting)
    .split(/(`[a-z][A-Za-z.]*`)/)
    .map((piece, index) => {
      const name = piece.slice(1, -1);
      if (index % 2 === 0) {
        return piece;
      }
      const mayBeUsers = quotesUser && isPlainWord(name);
      return childOf(subject, name) ?? (mayBeUsers ? undefined : findKey(name, near)) ?? piece;
    });
}

export function withLabels(text: string, options: KeyOptions): string {
  return splitAtKeys(text, options)
    .map((piece) => (typeof piece === "string" ? piece : quoted(piece.label)))
    .join("");
}
