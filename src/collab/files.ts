// A feature's folder as plain data.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { ExpectedError } from "../system/errors.ts";
import { ifPresent, remove, writeAtomic } from "../system/files.ts";
import { hash } from "../system/text.ts";

export interface File {
  bytes: Buffer;
  isProgram: boolean;
  digest: string;
}

/** By path from the folder, in order. */
export type Files = ReadonlyMap<string, File>;

export const LOG = "collab/collab.md";
const BRIEF = ["feature.md", "context.md", "references.md"];
const [MAX_FILES, MAX_BYTES] = [5000, 100 * 1024 * 1024];

/** What tools and editors leave about. It is never signed, taken back or delivered. */
const DROPPINGS =
  /^(\.git|\.gitkeep|node_modules|__pycache__|\.venv|\.\w+_cache|\.DS_Store|Thumbs\.db|\.foldloop-.*|\..*\.sw\w|.*~)$/;

export class TooLarge extends ExpectedError {}

export function fileOf(bytes: Buffer, isProgram: boolean): File {
  return {
    bytes,
    isProgram,
    digest: createHash("sha256")
      .update(bytes)
      .update(isProgram ? "x" : "-")
      .digest("hex"),
  };
}

/** But for the person's three pages, links are left out: one could bring any file on the machine into a delivery. */
export function readFiles(dir: string): Files {
  const files = new Map<string, File>();
  let size = 0;
  const walk = (folder: string): void => {
    for (const name of (ifPresent(() => fs.readdirSync(path.join(dir, folder))) ?? []).sort()) {
      const file = path.posix.join(folder, name);
      const look = BRIEF.includes(file) ? fs.statSync : fs.lstatSync;
      const stats = DROPPINGS.test(name) ? undefined : look(path.join(dir, file), { throwIfNoEntry: false });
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

export function under(files: Files, folder: string): Files {
  return new Map(
    [...files].flatMap(([name, file]): [string, File][] =>
      name.startsWith(`${folder}/`) ? [[name.slice(folder.length + 1), file]] : [],
    ),
  );
}

/** Writes a file, or with none removes it. It follows no link out of the folder. */
export function putFile(dir: string, name: string, file: Pick<File, "bytes" | "isProgram"> | undefined): void {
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

export function changedBetween(before: Files, after: Files): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter(
    (name) => before.get(name)?.digest !== after.get(name)?.digest,
  );
}

/** What a sign-off belongs to. Each is undefined while its folder is empty. */
export interface Content {
  /** The person's files and plan/. */
  plan: string | undefined;
  /** Those and IR/. */
  work: string | undefined;
}

export function contentOf(files: Files): Content {
  const digests = (some: Files): string[] => [...some].map(([name, { digest }]) => `${name} ${digest}`).sort();
  const [plan, work] = [under(files, "plan"), under(files, "IR")];
  const brief = new Map([...files].filter(([name]) => !/^(\.|(agents|collab|plan|IR|deliverables)\/)/.test(name)));
  const planned = plan.size > 0 ? hash(digests(brief), digests(plan)) : undefined;
  return { plan: planned, work: planned && work.size > 0 ? hash(planned, digests(work)) : undefined };
}
