/** A task file that cannot be read or safely edited. Its message is the cause. */
export class Unreadable extends Error {}

/** A task file as lines that keep their own endings, so that joining them gives back every byte. */
export interface TaskDocument {
  bom: string;
  /** The ending for new lines. */
  eol: string;
  /** The frontmatter with its two fences; empty where there is none. */
  head: string[];
  body: string[];
}

const FENCE = /^---[ \t]*[\r\n]*$/;

export function splitLines(text: string): string[] {
  return text.match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];
}

export function withoutEnding(line: string): string {
  if (line.endsWith("\r\n")) return line.slice(0, -2);
  return line.endsWith("\n") || line.endsWith("\r") ? line.slice(0, -1) : line;
}

export function isBlank(line: string): boolean {
  return line.trim() === "";
}

export function openDocument(text: string): TaskDocument {
  const bom = text.startsWith("\uFEFF") ? "\uFEFF" : "";
  const lines = splitLines(text.slice(bom.length));
  const eol = /\r\n|\r|\n/.exec(text)?.[0] ?? "\n";
  const opening = lines.findIndex((line) => !isBlank(line));
  if (!FENCE.test(lines[opening] ?? "")) return { bom, eol, head: [], body: lines };
  const closing = lines.findIndex((line, index) => index > opening && (FENCE.test(line) || line.trimEnd() === "..."));
  if (closing === -1) throw new Unreadable(`its frontmatter opens with --- on line ${opening + 1} and never closes`);
  return { bom, eol, head: lines.slice(0, closing + 1), body: lines.slice(closing + 1) };
}

export function documentText({ bom, eol, head, body }: TaskDocument): string {
  const fenceEnding = body.length > 0 && /[^\r\n]$/.test(head.at(-1) ?? "") ? eol : "";
  return bom + head.join("") + fenceEnding + body.join("");
}
