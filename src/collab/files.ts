// A feature's folder as plain data.

import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { ExpectedError } from "../system/errors.ts";
import { ifPresent, listFolder, remove, writeAtomic } from "../system/files.ts";
import { hash } from "../system/text.ts";

export interface FileData {
  bytes: Buffer;
  isProgram: boolean;
  digest: string;
}

/** The keys are paths from the folder, in sorted order. */
export type FileSet = ReadonlyMap<string, FileData>;

export const CHANNEL_FILE = "collab/collab.md";
const BRIEF = ["feature.md", "context.md", "references.md"];
const [MAX_FILES, MAX_BYTES] = [5000, 100 * 1024 * 1024];

/** Files that tools and editors leave behind. They are never signed, copied back or delivered. */
const JUNK =
  /^(\.git|\.gitkeep|node_modules|__pycache__|\.venv|\.\w+_cache|\.DS_Store|Thumbs\.db|\.foldloop-.*|\..*\.sw\w|.*~)$/;

export class TooLarge extends ExpectedError {}

/** Undoes what editors add to text unasked: a BOM, other line endings and non-breaking spaces. */
export function tidyText(text: string): string {
  return text
    .replace(/^\uFEFF/, "")
    .replace(/\r\n?/g, "\n")
    .replaceAll("\u00A0", " ");
}

export function fileOf(bytes: Buffer, isProgram: boolean): FileData {
  const hasher = createHash("sha256").update(bytes);
  return { bytes, isProgram, digest: hasher.update(isProgram ? "x" : "-").digest("hex") };
}

/**
 * Links are left out, since a link could bring any file on the machine into a delivery or a prompt. Only the person may
 * link the brief's three files, so in an agent's copy those are left out too.
 */
export function readFiles(dir: string, { isAgents = false } = {}): FileSet {
  const files = new Map<string, FileData>();
  let size = 0;
  const walk = (folder: string): void => {
    for (const name of listFolder(path.join(dir, folder))) {
      const file = path.posix.join(folder, name);
      const look = BRIEF.includes(file) && !isAgents ? fs.statSync : fs.lstatSync;
      const stats = JUNK.test(name) ? undefined : look(path.join(dir, file), { throwIfNoEntry: false });
      if (stats?.isDirectory()) walk(file);
      if (!stats?.isFile()) continue;
      size += stats.size;
      if (files.size >= MAX_FILES || size > MAX_BYTES)
        throw new TooLarge(
          `${dir} holds over 5,000 files or 100 MB.`,
          "Keep large inputs elsewhere, and name them in references.md.",
        );
      files.set(file, fileOf(fs.readFileSync(path.join(dir, file)), (stats.mode & 0o100) !== 0));
    }
  };
  walk("");
  return files;
}

export function under(files: FileSet, folder: string): FileSet {
  return new Map(
    [...files].flatMap(([name, file]): [string, FileData][] =>
      name.startsWith(`${folder}/`) ? [[name.slice(folder.length + 1), file]] : [],
    ),
  );
}

/** Writes a file, or removes it if `file` is undefined. Refuses to write through a link. */
export function putFile(dir: string, name: string, file: Pick<FileData, "bytes" | "isProgram"> | undefined): void {
  const target = path.join(dir, name);
  for (let above = target; above !== dir; above = path.dirname(above)) {
    if (ifPresent(() => fs.lstatSync(above))?.isSymbolicLink())
      throw new ExpectedError(
        `${above} is a link, so nothing is written through it.`,
        "Put a plain file or folder in its place.",
      );
  }
  if (!file || ifPresent(() => fs.statSync(target))?.isDirectory()) ifPresent(() => remove(target));
  if (!file) return;
  writeAtomic(target, file.bytes);
  fs.chmodSync(target, file.isProgram ? 0o755 : 0o644);
}

export function changedBetween(before: FileSet, after: FileSet): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter(
    (name) => before.get(name)?.digest !== after.get(name)?.digest,
  );
}

/** The hashes that members sign. Each is undefined while its folder is empty. */
export interface ContentHashes {
  /** Covers the person's files and plan/. */
  plan: string | undefined;
  /** Covers the same files and IR/. */
  work: string | undefined;
}

export function contentHashes(files: FileSet): ContentHashes {
  const digests = (some: FileSet): string[] => [...some].map(([name, { digest }]) => `${name} ${digest}`).sort();
  const [plan, work] = [under(files, "plan"), under(files, "IR")];
  const brief = new Map([...files].filter(([name]) => !/^(\.|(agents|collab|plan|IR|deliverables)\/)/.test(name)));
  const planned = plan.size > 0 ? hash(digests(brief), digests(plan)) : undefined;
  return { plan: planned, work: planned && work.size > 0 ? hash(planned, digests(work)) : undefined };
}
