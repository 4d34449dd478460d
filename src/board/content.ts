import { KINDS, type Kind } from "../settings/vocabulary.ts";
import { hash, oneLine } from "../system/text.ts";
import { type Item, readAmbiguity } from "./ambiguity.ts";
import { isBlank, openDocument, Unreadable, withoutEnding } from "./document.ts";
import { readFrontmatter, valuesOf } from "./frontmatter.ts";
import { linesIn, type Outline, outline, sectionText } from "./sections.ts";

/** What a task file says. */
export interface Content {
  text: string;
  /** From the `title` key or the opening heading. */
  title: string | undefined;
  /** With no title: its first line, if that is short enough to be one. */
  opening: string | undefined;
  /** From `loop_added`. */
  addedAt: number | undefined;
  /** Lower goes first. */
  priority: number;
  /** As typed. */
  dependsOn: string[];
  /** As typed. */
  partOf: string | undefined;
  kind: Kind | undefined;
  /** The keys of its frontmatter. A feature reads its own with `valuesIn`. */
  keys: string[];
  subsystem: string | undefined;
  /** Set where no agent can do it: the instructions, or an empty text. */
  manual: string | undefined;
  /** `status` and the other `loop_` keys, where each holds one string. */
  loopKeys: Record<string, string>;
  items: Item[];
  hasApplyPrompt: boolean;
  /** The lines of `## Feedback`. */
  feedback: string[];
}

// The words sit among small numbers, so that a board which mixes the two sorts sensibly.
const PRIORITIES: [RegExp, number][] = [
  [/^(urgent|critical|highest|blocker|asap|immediate|emergency)$/, 0],
  [/^(high|important|major)$/, 1],
  [/^(low|minor)$/, 3],
  [/^(lowest|trivial|someday)$/, 4],
];
const MEDIUM = 2;

export function priorityOf(typed = "medium"): number {
  if (typed === "medium") return MEDIUM;
  const exact = PRIORITIES.find(([words]) => words.test(typed));
  if (exact) return exact[1];
  const number = /^p?(-?\d+([.,]\d+)?)\b/i.exec(typed)?.[1];
  if (number) return Number(number.replace(",", "."));
  const word = /\p{L}+/u.exec(typed.toLowerCase().replace(/\bvery\b/, ""))?.[0] ?? "";
  return PRIORITIES.find(([words]) => words.test(word))?.[1] ?? MEDIUM;
}

const KIND_SYNONYMS = new Map<string, Kind>([
  ["bug", "fix"],
  ["bugfix", "fix"],
  ["feat", "feature"],
  ["doc", "docs"],
  ["documentation", "docs"],
  ["tests", "test"],
  ["refactoring", "refactor"],
]);

export function kindNamed(typed?: string): Kind | undefined {
  const word = typed?.toLowerCase().replace(/\P{L}/gu, "");
  return word ? (KINDS.find((kind) => kind === word) ?? KIND_SYNONYMS.get(word)) : undefined;
}

function manualOf(typed: string): string | undefined {
  if (/^(false|no|off|0|)$/i.test(typed)) return undefined;
  return /^(true|yes|on|1)$/i.test(typed) ? "" : oneLine(typed, 600);
}

function openingOf(found: Outline): string | undefined {
  const opening = found.lines.slice(0, found.sections[0]?.heading).join("\n").trim() || sectionText(found, "What");
  const line = oneLine(opening.split("\n", 1)[0] ?? "");
  return /^[\p{L}\p{N}`"']/u.test(line) && line.length <= 100 ? line.replace(/\.$/, "") : undefined;
}

function feedbackIn(found: Outline): string[] {
  return sectionText(found, "Feedback")
    .split("\n")
    .filter((line) => /[\p{L}\p{N}]/u.test(line));
}

/** A task that is being worked on is read before each step, and mostly says what it said before. */
const recent = new Map<string, Content>();
const MOST_RECENT = 50;

/** It throws `Unreadable`. */
export function readContent(text: string): Content {
  const content = recent.get(text) ?? parseContent(text);
  if (recent.size >= MOST_RECENT) recent.clear();
  recent.set(text, content);
  return content;
}

export function parseContent(text: string): Content {
  if (isBlank(text)) throw new Unreadable("it is empty; write a line in it, or let it finish syncing");
  const document = openDocument(text);
  const frontmatter = readFrontmatter(document);
  const [named] = valuesOf(frontmatter, "title");
  // With a title, the body matters here only for three sections, and most of a backlog has none of them.
  const found = named && !/ambi|appl|feed/i.test(text) ? undefined : outline(document.body);
  const title = named ?? found?.title;
  const loopKeys: Content["loopKeys"] = {};
  for (const [key, { value }] of frontmatter)
    if (/^(status$|loop_(?!added$))/.test(key) && typeof value === "string") loopKeys[key] = value;
  return {
    text,
    title: title ? oneLine(title, 500) : undefined,
    opening: title || !found ? undefined : openingOf(found),
    addedAt: Date.parse(String(frontmatter.get("loop_added")?.value)) || undefined,
    priority: priorityOf(valuesOf(frontmatter, "priority")[0]),
    dependsOn: valuesOf(frontmatter, "depends_on"),
    partOf: valuesOf(frontmatter, "part_of")[0],
    kind: kindNamed(valuesOf(frontmatter, "kind")[0]),
    keys: [...frontmatter.keys()],
    subsystem: valuesOf(frontmatter, "subsystem")[0],
    manual: manualOf(valuesOf(frontmatter, "manual").join(" ")),
    loopKeys,
    items: found ? readAmbiguity(found) : [],
    hasApplyPrompt: found !== undefined && sectionText(found, "Apply Prompt") !== "",
    feedback: found ? feedbackIn(found) : [],
  };
}

export function valuesIn(content: Content, key: string): string[] {
  return content.keys.includes(key) ? valuesOf(readFrontmatter(openDocument(content.text)), key) : [];
}

export function openItems({ items }: Content): Item[] {
  return items.length > 0 ? items.filter((item) => item.open) : items;
}

/** The paths that `## Files` names: of each line, what is in backticks, or else its first word. */
export function namedFiles({ text }: Content): string[] {
  return sectionText(outline(openDocument(text).body), "Files")
    .split("\n")
    .flatMap((line) => {
      const quoted = [...line.matchAll(/`([^`]+)`/g)].map(([, inner = ""]) => inner);
      const named = quoted.length > 0 ? quoted : [line.replace(/^\s*([-*+]|\d+[.)])?\s*(\[.\]\s*)?/, "")];
      return named.flatMap((words) => /^[^\s:,]*[./][^\s:,]*/.exec(words.replaceAll("\\", "/"))?.[0] ?? []);
    })
    .map((file) => file.replace(/^\.?\//, ""));
}

/** Names a line by its words, so that it is still known after an editor has changed bullets, spaces or escapes. */
export function fingerprint(line: string): string {
  return hash(line.replace(/[^\p{L}\p{N}]/gu, "") || line.trim()).slice(0, 10);
}

/** The lines of Receipt or Attempts that the loop wrote. Whatever else stands there is the person's. */
export function ownLinesIn(found: Outline, name: "Receipt" | "Attempts", own: ReadonlySet<string>): number[] {
  return linesIn(found, name).filter((line) => {
    const text = found.lines[line] ?? "";
    return !isBlank(text) && own.has(fingerprint(text));
  });
}

/** The person's own frontmatter, such as a `description`, less the keys that the loop reads or writes. */
export function otherKeys({ text }: Content): string {
  const document = openDocument(text);
  return [...readFrontmatter(document)]
    .filter(([key]) => !/^(title|status|kind|priority|depends_on|part_of|seen_comments|loop_.*)$/.test(key))
    .map(([, entry]) => entry.layout())
    .flatMap(({ first, last }) => document.head.slice(first, last + 1).map(withoutEnding))
    .join("\n");
}

export interface Brief {
  /** The body, less what the loop has reported in it. */
  text: string;
  /** It changes with the words, and not with white space, the file's name, or keys such as `priority`. */
  hash: string;
}

/** Every look at the board asks for the brief of each task that has a verdict. */
const briefs = new WeakMap<Content, { own: readonly string[]; brief: Brief }>();

export function readBrief(content: Content, ownLines: readonly string[]): Brief {
  const known = briefs.get(content);
  if (known?.own === ownLines) return known.brief;
  const brief = known?.own.join() === ownLines.join() ? known.brief : parseBrief(content, ownLines);
  briefs.set(content, { own: ownLines, brief });
  return brief;
}

function parseBrief(content: Content, ownLines: readonly string[]): Brief {
  const { body } = openDocument(content.text);
  const found = outline(body);
  const own = new Set(ownLines);
  const reports = found.sections.filter(({ name }) => name === "Receipt" || name === "Attempts");
  const skipped = new Set([
    ...reports.flatMap(({ heading, from }) => [heading, from - 1]),
    ...ownLinesIn(found, "Receipt", own),
    ...ownLinesIn(found, "Attempts", own),
  ]);
  const text = body
    .filter((_, line) => !skipped.has(line))
    .join("")
    .replace(/\r\n?/g, "\n")
    .trim();
  return { text, hash: hash(content.title, content.kind, text.replace(/\s+/g, " ")) };
}
