// The board's history as commits under a private ref.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { readBlobs } from "../../system/blobs.ts";
import { ExpectedError } from "../../system/errors.ts";
import { remove } from "../../system/files.ts";
import { git, nulSeparated } from "../../system/git.ts";
import { resolveCommit } from "../../system/refs.ts";
import type { Repository } from "../../system/repository.ts";
import {
  asChanges,
  type BlobTree,
  type BoardSnapshot,
  type PathDifference,
  SNAPSHOT_MARKS,
  type SnapshotMark,
} from "./changes.ts";
import { taskIdAt, unlessRefused } from "./files.ts";
import { isAnotherTask, loopIdIn } from "./identity.ts";

export const HISTORY_REF = "refs/foldloop/history";
const SUBJECT = /^Board (\w+) \(format (\d+)\)$/;
const STALE_LOCK_MS = 10_000;

export function blobId(algorithm: string, bytes: Buffer): string {
  return createHash(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

export function hashAlgorithm({ root }: Repository): Promise<string> {
  return git(root, ["rev-parse", "--show-object-format"]);
}

/** The newest snapshot. If git's ref files show that it is still `expected`, a quiet tick need not start git. */
export async function newestSnapshot(repository: Repository, expected?: string): Promise<string | undefined> {
  const read = (name: string): string | undefined =>
    unlessRefused(() => fs.readFileSync(path.join(repository.gitDir, name), "latin1"));
  if (expected) {
    const loose = read(HISTORY_REF);
    if (loose ? loose.trim() === expected : read("packed-refs")?.includes(`${expected} ${HISTORY_REF}\n`)) {
      return expected;
    }
  }
  return resolveCommit(repository, HISTORY_REF);
}

export async function readTree({ root }: Repository, commit: string): Promise<BlobTree> {
  const rows = nulSeparated(await git(root, ["ls-tree", "-r", "-z", "--full-tree", commit]));
  return new Map(rows.map((row) => [row.slice(row.indexOf("\t") + 1), row.split(/\s/, 3)[2] ?? ""]));
}

export async function readVersions(repository: Repository, blobs: readonly string[]): Promise<Map<string, Buffer>> {
  const distinct = [...new Set(blobs)];
  const found = await readBlobs(repository, distinct);
  return new Map(
    distinct.map((blob, nth) => {
      const bytes = found[nth];
      if (!bytes) throw new ExpectedError(`git has lost ${blob}, a part of the board's history.`, "Run `git fsck`.");
      return [blob, bytes];
    }),
  );
}

function fastImportPath(file: string): string {
  const octal = (character: string): string => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `"${file.replace(/["\\]|[^ -\uFFFF]/g, octal)}"`;
}

interface NewSnapshot {
  parent: string | undefined;
  mark: SnapshotMark;
  changes: readonly PathDifference[];
  /** The bytes of the changed blobs. Those that git already has may be left out. */
  contents: ReadonlyMap<string, Buffer>;
}

/** fast-import needs no index and applies no filter, and it refuses to move a ref that has moved on meanwhile. */
export async function commitSnapshot(repository: Repository, snapshot: NewSnapshot): Promise<string> {
  const { parent, mark, changes, contents } = snapshot;
  const data = (bytes: Buffer): (string | Buffer)[] => [`data ${bytes.length}\n`, bytes, "\n"];
  const stream = [
    `feature done\ncommit ${HISTORY_REF}\nmark :1\n`,
    `committer foldloop <foldloop@localhost> ${Math.floor(Date.now() / 1000)} +0000\n`,
    ...data(Buffer.from(`Board ${mark} (format 1)\n`)),
    parent ? `from ${parent}\n` : "",
    ...changes.filter(({ after }) => !after).map((change) => `D ${fastImportPath(change.path)}\n`),
    ...changes.flatMap(({ path: file, after }) => {
      if (!after) return [];
      const bytes = contents.get(after);
      return bytes
        ? [`M 100644 inline ${fastImportPath(file)}\n`, ...data(bytes)]
        : [`M 100644 ${after} ${fastImportPath(file)}\n`];
    }),
    "\nget-mark :1\ndone\n",
  ];
  // Only foldloop writes this ref, one process at a time, so an old lock was left by a kill.
  const lock = path.join(repository.gitDir, `${HISTORY_REF}.lock`);
  if (Date.now() - (unlessRefused(() => fs.statSync(lock).mtimeMs) ?? Date.now()) > STALE_LOCK_MS) remove(lock);
  const settings = ["ignorecase", "protectNTFS", "protectHFS"].flatMap((name) => ["-c", `core.${name}=false`]);
  const input = Buffer.concat(stream.map((piece) => (typeof piece === "string" ? Buffer.from(piece) : piece)));
  return git(repository.root, [...settings, "fast-import", "--quiet"], { input });
}

function markOf(subject: string): SnapshotMark {
  const [, word, format = "1"] = SUBJECT.exec(subject) ?? [];
  if (format !== "1") {
    throw new ExpectedError(
      `The board's history has format ${format}, and this foldloop reads 1.`,
      "Upgrade foldloop.",
    );
  }
  return SNAPSHOT_MARKS.find((mark) => mark === word) ?? "changed";
}

/** Newest first. */
export async function readSnapshots(repository: Repository, limit?: number): Promise<BoardSnapshot[]> {
  const newest = await newestSnapshot(repository);
  if (!newest) return [];
  const { root } = repository;
  const flags = ["--no-commit-header", "--format=%H%x00%ct%x00%s", `--max-count=${limit ?? -1}`];
  const rows = (await git(root, ["rev-list", ...flags, newest, "--"])).split("\n").map((row) => row.split("\0"));
  const found = new Map(rows.map(([commit = ""]): [string, PathDifference[]] => [commit, []]));
  const diff = ["diff-tree", "--stdin", "-r", "-z", "--root", "--raw", "--no-abbrev", "--no-renames"];
  const fields = nulSeparated(await git(root, diff, { input: `${[...found.keys()].join("\n")}\n` })).values();
  let current: PathDifference[] | undefined;
  for (const field of fields) {
    if (field.startsWith(":")) {
      const [, , before, after] = field.split(" ").map((blob) => (/^0+$/.test(blob) ? undefined : blob));
      current?.push({ path: fields.next().value ?? "", before, after });
    } else {
      current = found.get(field);
    }
  }
  const ofTasks = [...found.values()].flat().filter(({ path: file }) => taskIdAt(file));
  const blobs = await readVersions(
    repository,
    ofTasks.flatMap(({ before, after }) => [before ?? [], after ?? []].flat()),
  );
  for (const one of ofTasks) {
    one.beforeKey = loopIdIn(blobs.get(one.before ?? ""));
    one.afterKey = loopIdIn(blobs.get(one.after ?? ""));
  }
  const areDifferentTasks = (before: string, after: string): boolean =>
    isAnotherTask(blobs.get(before), blobs.get(after));
  return rows.map(([commit = "", seconds, subject = ""]) => ({
    commit,
    at: Number(seconds) * 1000,
    mark: markOf(subject),
    changes: asChanges(found.get(commit) ?? [], areDifferentTasks),
  }));
}
