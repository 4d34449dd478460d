// Titles in the repository's own style. A squashed commit takes its pull request's title as its subject.
import type { RecordedTask } from "../board/task.ts";
import { WORKFLOW_FOLDERS } from "../forge/checks.ts";
import type { Kind } from "../settings/vocabulary.ts";
import { askGit, cachedGit } from "../system/git.ts";
import type { Repository } from "../system/repository.ts";
import { oneLine, plural } from "../system/text.ts";

/** With the pull request's number after it, a title of this length passes commitlint's usual limit of 100. */
const LONGEST_TITLE = 90;
/** The types of commitlint's conventional preset. Of several, the one that weighs most in a release leads. */
const TYPES = ["feat", "fix", "perf", "revert", "refactor", "build", "ci", "test", "docs", "style", "chore"];
const HEADER = /^([a-z]+)(?:\(([^()]+)\))?(!)?: (\S.*)$/i;
const BREAKING = /^BREAKING[ -]CHANGE: /m;
const RECENT = 20;
const CHECKERS = "commitlint|semantic-pull-request|conventional-?(pr|commit)";

interface Titled {
  /** The whole message of its commit. */
  message: string;
  kind: Kind | undefined;
}

interface Header {
  type: string;
  scope?: string;
  isBreaking: boolean;
  words: string;
}

export const kindOf = ({ content, record }: RecordedTask): Kind | undefined =>
  content.kind ?? (record.run && "feature");

const subjectOf = (message: string): string => oneLine(message.split("\n")[0] ?? "", 240);
const isConventional = (subject: string): boolean => TYPES.includes(HEADER.exec(subject)?.[1] ?? "");

/** Whether most recent subjects are conventional commits, or a workflow checks that titles are. */
export async function usesConventionalCommits({ root }: Repository, base: string): Promise<boolean> {
  const log = ["log", `-${RECENT}`, "--no-merges", "--no-show-signature", "--format=%s", base];
  const subjects = (await cachedGit([base], root, log)).split("\n");
  if (subjects.filter(isConventional).length * 2 >= subjects.length) return true;
  return (await askGit(root, ["grep", "-qiE", CHECKERS, base, "--", ...WORKFLOW_FOLDERS])) !== undefined;
}

function headerOf({ message, kind = "chore" }: Titled): Header {
  const subject = subjectOf(message);
  const [, prefix = "", scope, bang, words = subject] = HEADER.exec(subject) ?? [];
  const type = prefix.toLowerCase();
  const isBreaking = bang !== undefined || BREAKING.test(message);
  if (isConventional(subject)) return { type, scope, isBreaking, words };
  const plain = words.replace(/^\p{Lu}(?=\p{Ll}+\b)/u, (letter) => letter.toLowerCase()).replace(/\.$/, "");
  if (TYPES.includes(type)) return { type, scope, isBreaking, words: plain };
  // In `parser: skip blanks`, the first word is a scope.
  return { type: kind === "feature" ? "feat" : kind, scope: scope ?? type, isBreaking, words: plain };
}

/** Joins all parts if they fit, and otherwise gives the first with a count of the others. */
function joined(prefix: string, parts: readonly string[]): string {
  const distinct = [...new Set(parts)];
  const all = `${prefix}${distinct.join("; ")}`;
  if (all.length <= LONGEST_TITLE || parts.length === 1) return all;
  const more = `, and ${plural(parts.length - 1, "other change")}`;
  return `${oneLine(`${prefix}${distinct[0]}`, LONGEST_TITLE - more.length)}${more}`;
}

/** The writers word their subjects after the repository's, so any other style is kept by leading with one of them. */
export function pullTitle(changes: readonly Titled[], conventional: boolean): string {
  const subjects = changes.map(({ message }) => subjectOf(message));
  if (!conventional && !subjects.every(isConventional)) return joined("", subjects);
  const rank = ({ type, isBreaking }: Header): number => TYPES.indexOf(type) * 2 - Number(isBreaking);
  const headers = changes.map(headerOf).sort((one, other) => rank(one) - rank(other));
  const [{ type = "chore", scope = undefined } = {}] = headers;
  // A repository that gives every subject a scope may require one, so the leading change lends its own.
  const isScoped = headers.every((header) => header.scope);
  const prefix = `${type}${isScoped ? `(${scope})` : ""}${headers.some(({ isBreaking }) => isBreaking) ? "!" : ""}: `;
  const parts = headers.map(({ words }) => words);
  return joined(prefix, parts);
}
