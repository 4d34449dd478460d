import type { MarkdownIt, Token } from "markdown-it";
import { markdownIt } from "../system/libraries.ts";
import { rememberLast } from "../system/remember.ts";
import { blankComments } from "./comments.ts";
import { isBlank, type TaskDocument, withoutEnding } from "./document.ts";

/** In the order that they stand in a file. */
const SECTIONS = ["What", "Approach", "Files", "Ambiguity", "Apply Prompt", "Feedback", "Attempts", "Receipt"] as const;
export type SectionName = (typeof SECTIONS)[number];

export interface Section {
  name: SectionName;
  /** Lines of the body: the heading is at `heading`, and the content is `from` up to `to`. */
  heading: number;
  from: number;
  to: number;
}

export interface Outline {
  /** The body without line endings, and with comments blanked. */
  lines: string[];
  /** The lines that are fenced code. */
  code: Set<number>;
  sections: Section[];
  /** The heading that the body opens with, unless it names a section. */
  title: string | undefined;
}

let markdown: MarkdownIt | undefined;

function blocksOf(lines: readonly string[]): Token[] {
  if (!markdown) {
    markdown = new (markdownIt())("commonmark", { html: false });
    markdown.core.ruler.enableOnly(["normalize", "block"]);
  }
  return markdown.parse(`${lines.join("\n")}\n`, {});
}

const BY_SPELLING = new Map<string, SectionName>([
  ...SECTIONS.map((name): [string, SectionName] => [name.toLowerCase().replace(" ", ""), name]),
  ["ambiguities", "Ambiguity"],
]);

function sectionNamed(heading: string): SectionName | undefined {
  return BY_SPELLING.get(heading.toLowerCase().replace(/\(.*/, "").replace(/\P{L}/gu, ""));
}

function parseBlocks(lines: readonly string[]): Token[] {
  const source = lines.map((line) => line.replace(/^(#{2,6})(?=\p{L})/u, "$1 "));
  let tokens = blocksOf(source);
  // A fence that is never closed would hide every section after it, the loop's own among them.
  for (let tries = 0; tries < 20; tries++) {
    const last = tokens.at(-1);
    if (last?.type !== "fence" || !last.map) break;
    if (last.content.split("\n").length - 1 < last.map[1] - last.map[0] - 1) break;
    source[last.map[0]] = "";
    tokens = blocksOf(source);
  }
  return tokens;
}

function fencedLines(tokens: readonly Token[]): Set<number> {
  const code = new Set<number>();
  for (const { type, map } of tokens)
    if (type === "fence" && map) for (let line = map[0]; line < map[1]; line++) code.add(line);
  return code;
}

function codeIn(lines: readonly string[]): Set<number> {
  // Most texts have no fence, and need no parsing to show it.
  return lines.some((line) => /```|~~~/.test(line)) ? fencedLines(parseBlocks(lines)) : new Set();
}

function withoutComments(body: readonly string[]): string[] {
  const lines = body.map(withoutEnding);
  blankComments(lines, () => codeIn(lines));
  return lines;
}

/** For a text that is no task, and so has no sections to find. */
export function linesAndCode(body: readonly string[]): Pick<Outline, "lines" | "code"> {
  const lines = withoutComments(body);
  return { lines, code: codeIn(lines) };
}

/** One edit reads the same body several times. The caller must not change the result. */
export const outline = rememberLast((body: readonly string[]): string => body.join("\0"), parseOutline);

function parseOutline(body: readonly string[]): Outline {
  const lines = withoutComments(body);
  const tokens = parseBlocks(lines);
  const code = fencedLines(tokens);
  const sections: Section[] = [];
  let open: { section: Section; level: number } | undefined;
  let title: string | undefined;
  for (const [index, { type, level: nesting, map, tag, markup }] of tokens.entries()) {
    if (type !== "heading_open" || nesting > 0 || !map) continue;
    const text = tokens[index + 1]?.content ?? "";
    const level = Number(tag.slice(1));
    const name = sectionNamed(text);
    if (index === 0 && !name) title = text;
    // A rule typed straight under a line makes a heading of it, which must not take a question out of its section.
    if (!name && !markup.startsWith("#")) continue;
    // An Apply Prompt is a brief in itself, and may have its own "Files" below it.
    const isPart =
      open?.section.name === "Apply Prompt" && name && SECTIONS.indexOf(name) < SECTIONS.indexOf("Ambiguity");
    if (open && level > open.level && (!name || isPart)) continue;
    if (open) open.section.to = map[0];
    open = name && { section: { name, heading: map[0], from: map[1], to: lines.length }, level };
    if (open) sections.push(open.section);
  }
  return { lines, code, sections, title };
}

/** The numbers of the content lines of every section with this name. */
export function linesIn({ sections }: Outline, name: SectionName): number[] {
  return sections
    .filter((section) => section.name === name)
    .flatMap(({ from, to }) => Array.from({ length: to - from }, (_, offset) => from + offset));
}

export function sectionText(found: Outline, name: SectionName): string {
  return linesIn(found, name)
    .map((line) => found.lines[line])
    .join("\n")
    .trim();
}

/** Puts lines into the body before line `at`. */
export function insertLines(document: TaskDocument, at: number, lines: readonly string[]): TaskDocument {
  const before = document.body.slice(0, at);
  if (/[^\r\n]$/.test(before.at(-1) ?? "")) before[at - 1] += document.eol;
  return { ...document, body: [...before, ...lines.map((line) => line + document.eol), ...document.body.slice(at)] };
}

/** Puts a block in, with a blank line on each side that has text. */
function insertBlock(document: TaskDocument, at: number, text: string, joinAbove: boolean): TaskDocument {
  const gap = (line: string | undefined): string[] => (line === undefined || isBlank(line) ? [] : [""]);
  const above = joinAbove ? [] : gap(document.body[at - 1]);
  return insertLines(document, at, [...above, ...text.split("\n"), ...gap(document.body[at])]);
}

/** Adds text to a section, and makes the section where there is none. */
export function addToSection(
  document: TaskDocument,
  name: SectionName,
  text: string,
  where: "start" | "end" = "end",
): TaskDocument {
  const { sections } = outline(document.body);
  const section = sections.findLast((found) => found.name === name);
  if (!section) {
    // Never above the last section that belongs before it, nor above the title.
    const rank = (found: Section): number => SECTIONS.indexOf(found.name) - SECTIONS.indexOf(name);
    const lastEarlier = sections.findLastIndex((found) => rank(found) < 0);
    const later = sections.slice(lastEarlier + 1).find((found) => found.heading > 0);
    return insertBlock(document, later?.heading ?? document.body.length, `## ${name}\n${text}`, false);
  }
  let at = where === "start" ? section.from : section.to;
  while (at > section.from && isBlank(document.body[at - 1] ?? "")) at--;
  return insertBlock(document, at, text, at === section.from);
}

/** One line of an agent's text that can embed no file, open no tag and hide nothing. */
export function inertLine(line: string): string {
  // Code spans show their text as it is, and are kept where it is plain which backticks pair up.
  const pieces = /``|\\`/.test(line) ? [line] : line.split(/(`[^`]+`)/);
  const inert = (prose: string): string =>
    prose.replace(/(?<!\\)(\\*)<(?=\S|$)/g, "$1$1\\<").replace(/!(?=\[)/g, "!\\");
  return pieces
    .map((piece, index) => (index % 2 === 1 ? piece : inert(piece)))
    .join("")
    .replaceAll("-->", "--\\>")
    .replace(/%(?=%)/g, "%\\");
}

/** An agent's paragraphs, quoted if any line could open a section or swallow the next one. */
export function inertBlock(text: string): string {
  const lines = text
    .trim()
    .split(/\r\n|\r|\n/)
    .map((line) => line.replace(/[^\P{Cc}\t]/gu, ""));
  const isPlain = !lines.some((line) => /^\s*(#|```|~~~|<!--|[-=]+\s*$)/.test(line));
  if (isPlain) return lines.map(inertLine).join("\n");
  const quoted = lines.map((line) => `> ${line}`.trimEnd());
  const { code } = outline(quoted);
  return quoted.map((line, index) => (code.has(index) ? line : inertLine(line))).join("\n");
}

/** A relative path as the target of a markdown link. */
export function linkTo(file: string): string {
  return encodeURI(file).replace(/[()#?]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
}
