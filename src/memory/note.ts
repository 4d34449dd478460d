import { documentText, isBlank, openDocument, type TaskDocument, Unreadable } from "../board/document.ts";
import { inertLine, insertLines, linesAndCode } from "../board/sections.ts";
import { rememberLast } from "../system/remember.ts";
import { oneLine } from "../system/text.ts";

/** STATE.md or RULES.md: markdown that the loop and the person both write in. */
export type Note = TaskDocument;

/** A line and whatever is indented under it. It covers the body's lines from `from` up to, but not including, `to`. */
export interface NoteEntry {
  from: number;
  to: number;
  /** Its first line, without the bullet. */
  text: string;
  isBullet: boolean;
}

/** A heading and what follows it. What stands above the first heading is a part of level 0. */
export interface NotePart {
  title: string;
  level: number;
  heading: number;
  from: number;
  to: number;
  entries: NoteEntry[];
}

const BULLET = /^\s*(?:[-*+•]|\d{1,9}[.)])(?:\s+|$)/;
const RULER = /^ {0,3}([-*_=])(\s*\1){2,}\s*$/;
const FORMAT = /^\s*["']?foldloop_format["']?\s*:\s*["']?(\d+)/i;

/** The version is a frontmatter key because note apps keep those, and some drop comments. */
export function newNote(...body: string[]): string {
  return `${["---", "foldloop_format: 1", "---", ...body].join("\n")}\n`;
}

/** Throws `Unreadable`. A note that names no format is read as format 1. */
export function openNote(text: string): Note {
  const note = openDocument(text);
  const format = Number(note.head.map((line) => FORMAT.exec(line)?.[1]).find(Boolean) ?? 1);
  if (format > 1) throw new Unreadable(`it has format ${format}, and this foldloop reads 1; upgrade foldloop`);
  return note;
}

export function editedText(text: string, edit: (note: Note) => Note): string {
  return documentText(edit(openNote(text)));
}

function headingAt(lines: readonly string[], at: number): Pick<NotePart, "title" | "level" | "from"> | undefined {
  const line = lines[at] ?? "";
  const hashes = /^ {0,3}(#{1,6}(?=\s|$)|#{2,6}(?=\p{L}))/u.exec(line);
  if (hashes) return { title: line.slice(hashes[0].length).trim(), level: hashes[0].trim().length, from: at + 1 };
  const underline = /^ {0,3}(={2,}|-{2,})\s*$/.exec(lines[at + 1] ?? "")?.[1];
  if (!underline || !/^\S/.test(line) || BULLET.test(line) || !isBlank(lines[at - 1] ?? "")) return undefined;
  return { title: line.trim(), level: underline.startsWith("=") ? 1 : 2, from: at + 2 };
}

function indentOf(line = ""): number {
  return (/^\s*/.exec(line)?.[0] ?? "").replaceAll("\t", "    ").length;
}

/** Each plan and each prompt reads STATE.md, which mostly has not changed. The caller must not change the result. */
export const partsOf = rememberLast(({ body }: Note): string => body.join("\0"), findParts);

function findParts(note: Note): NotePart[] {
  const { lines, code } = linesAndCode(note.body);
  let part: NotePart = { title: "", level: 0, heading: 0, from: 0, to: lines.length, entries: [] };
  const parts = [part];
  for (const [at, line] of lines.entries()) {
    if (at < part.from || isBlank(line)) continue;
    const heading = code.has(at) ? undefined : headingAt(lines, at);
    const last = part.entries.at(-1);
    const isUnder = last && indentOf(line) >= indentOf(lines[last.from]) + 2;
    if (last && (isUnder || (code.has(at) && code.has(at - 1)))) {
      last.to = at + 1;
    } else if (heading) {
      part.to = at;
      part = { ...heading, heading: at, to: lines.length, entries: [] };
      parts.push(part);
    } else if (!RULER.test(line)) {
      part.entries.push({ from: at, to: at + 1, text: line.replace(BULLET, "").trim(), isBullet: BULLET.test(line) });
    }
  }
  return parts;
}

export function linesOf(note: Note, { from, to }: Pick<NoteEntry, "from" | "to">): string[] {
  return note.body.slice(from, to).map((line) => line.replace(/[\r\n]+$/, ""));
}

/** Whether nothing is written under the entry. */
export function isOneLine({ from, to }: NoteEntry): boolean {
  return to === from + 1;
}

/** Puts lines at the end of a part, or above its first entry. */
export function addToPart(note: Note, part: NotePart, lines: readonly string[], where: "start" | "end" = "end"): Note {
  if (lines.length === 0) return note;
  const at = (where === "start" ? part.entries[0]?.from : part.entries.at(-1)?.to) ?? part.from;
  // Text straight below a list would be read as part of its last item.
  const next = note.body[at] ?? "";
  const gap = isBlank(next) || BULLET.test(next) ? [] : [""];
  return insertLines(note, at, [...lines, ...gap]);
}

/** Puts a heading and its lines before line `at`, set off by blank lines. */
export function addPart(note: Note, at: number, lines: readonly string[]): Note {
  const gap = (line = ""): string[] => (isBlank(line) ? [] : [""]);
  return insertLines(note, at, [...gap(note.body[at - 1]), ...lines, ...gap(note.body[at])]);
}

/** Replaces lines by their index. A line that maps to undefined is removed. */
export function replaceLines(note: Note, changes: ReadonlyMap<number, string | undefined>): Note {
  const body = note.body.flatMap((line, at) => {
    if (!changes.has(at)) return [line];
    const text = changes.get(at);
    return text === undefined ? [] : [text + (/[\r\n]+$/.exec(line)?.[0] ?? "")];
  });
  return { ...note, body };
}

/** Escapes outside text for use in a list item, so that it opens no block and closes no comment. */
export function inertText(text: string, max: number): string {
  const line = oneLine(text.replace(/\p{Bidi_Control}|\p{Cs}/gu, ""), max);
  return inertLine(line)
    .replace(/^(?=[#>[]|[-+*]\s|[-*_\s]+$|~~~|```)/, "\\")
    .replace(/^(\d+)(?=[.)](\s|$))/, "$1\\");
}

/** A key for comparing texts that ignores case, spacing and punctuation. */
export function lettersOf(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]/gu, "");
}

/** A key for comparing lines that ignores spaces and escapes, which note apps change unasked. */
export function spellingOf(text: string): string {
  return text.normalize("NFC").replace(/[\\\s]/g, "");
}
