// The lines that a change added to a source file and took from it.
import { type ChangedFile, subtract } from "../../../diff/change.ts";
import { git } from "../../../system/git.ts";
import type { Repository } from "../../../system/repository.ts";

/** Lines count from 1. An empty side starts at the line that follows the gap. */
export interface Hunk {
  oldStart: number;
  removed: string[];
  start: number;
  added: string[];
}

export interface FileHunks extends ChangedFile {
  hunks: Hunk[];
}

const linesOf = (text = ""): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** The offset at which each line begins, and last the text's end. */
export function lineStarts(text: string): number[] {
  return [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1), text.length];
}

export async function readHunks({ root }: Repository, file: ChangedFile): Promise<FileHunks> {
  const { before, after } = file;
  const [old, next] = [linesOf(before?.text), linesOf(after?.text)];
  if (!before || !after) return { ...file, hunks: [{ oldStart: 1, removed: old, start: 1, added: next }] };
  const plain = ["--no-color", "--no-ext-diff", "--no-textconv", "--text", "--inter-hunk-context=0", "--histogram"];
  const diff = await git(root, ["diff", "-U0", ...plain, before.blob, after.blob]);
  const side = (lines: string[], from = "", count = "1"): [number, string[]] => {
    const start = Number(from) + Number(count === "0");
    return [start, lines.slice(start - 1, start - 1 + Number(count))];
  };
  const hunks = [...diff.matchAll(/(?<=^|\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g)].map((header) => {
    const [[oldStart, removed], [start, added]] = [side(old, header[1], header[2]), side(next, header[3], header[4])];
    return { oldStart, removed, start, added };
  });
  return { ...file, hunks };
}

export interface Line {
  file: FileHunks;
  number: number;
  text: string;
}

/** Drops white space, except inside quotes, where it is part of a value. */
export function withoutLayout(code: string): string {
  return code.replace(/((["'`])(?:\\.|(?!\2)[^\\\n]){0,500}\2)|\s+/g, "$1");
}

/** The lines that are new, and those that are gone. Unless `withMoved`, one that only moved or was indented is neither. */
export function changedLines(files: readonly FileHunks[], withMoved: boolean): { added: Line[]; removed: Line[] } {
  const numbered = (side: "added" | "removed", start: "start" | "oldStart"): Line[] =>
    files.flatMap((file) =>
      file.hunks.flatMap((hunk) => hunk[side].map((text, index) => ({ file, number: hunk[start] + index, text }))),
    );
  const [added, removed] = [numbered("added", "start"), numbered("removed", "oldStart")];
  const bare = ({ text }: Line): string => withoutLayout(text);
  return { added: withMoved ? added : subtract(added, removed, bare), removed: subtract(removed, added, bare) };
}

/** The file's new text with one hunk as it was. */
export function withHunkReverted(text: string, { start, added, removed }: Hunk): string {
  return linesOf(text)
    .toSpliced(start - 1, added.length, ...removed)
    .join("");
}
