// The loop and the person share evidence/<id>/. A file is the loop's only if it has the prefix and matches a manifest.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { z } from "zod";
import { createNew, ifPresent, listFolder, remove, writeJson } from "../system/files.ts";
import { zod } from "../system/libraries.ts";
import { hash } from "../system/text.ts";
import type { RecordedTask, Task } from "./task.ts";

export interface EvidenceEntry {
  claim: string;
  commit: string;
  /** SHA-256 of the file. */
  hash: string;
  path: string;
}

export interface NewPicture {
  /** Goes into the file's name, such as `1-after`. */
  label: string;
  claim: string;
  commit: string;
  png: Buffer;
}

const MANIFEST_NAME = /^loop-manifest(-\d+)?\.json$/;
const MAX_BYTES = 25 * 1024 * 1024;

function manifestSchema() {
  const z = zod();
  const entry = z.strictObject({
    file: z.string().regex(/^loop-[\w-]+\.png$/),
    hash: z.string(),
    claim: z.string(),
    commit: z.string(),
    /** The record's key. An id may pass to a later task, which must leave this one's pictures alone. */
    task: z.string(),
  });
  return z.strictObject({ version: z.literal(1), files: z.array(entry), seal: z.string() });
}
type Entry = z.output<ReturnType<typeof manifestSchema>>["files"][number];

/** A manifest that someone has edited no longer matches its seal, and is then theirs like any unclear file. */
function sealOf(entries: Entry[]): string {
  return hash(entries.map((entry) => [entry.file, entry.hash, entry.claim, entry.commit, entry.task]));
}

function sha256(bytes: Buffer): string {
  return createHash("sha256").update(bytes).digest("hex");
}

/** The loop makes no links and nothing huge, so those are not even read. */
function plainBytes(file: string): Buffer | undefined {
  return ifPresent(() => {
    const stats = fs.lstatSync(file);
    return stats.isFile() && stats.size <= MAX_BYTES ? fs.readFileSync(file) : undefined;
  });
}

function readManifest(file: string): Entry[] | undefined {
  try {
    const { files, seal } = manifestSchema().parse(JSON.parse(String(plainBytes(file))));
    return seal === sealOf(files) ? files : undefined;
  } catch {
    return undefined;
  }
}

function matches(folder: string, entry: Entry): boolean {
  const bytes = plainBytes(path.join(folder, entry.file));
  return bytes !== undefined && sha256(bytes) === entry.hash;
}

/** The folder's manifests, and those of their entries that the disk bears out. */
function survey(folder: string): { manifests: string[]; entries: Entry[] } {
  const found = listFolder(folder)
    .filter((name) => MANIFEST_NAME.test(name))
    .map((name) => ({ name, entries: readManifest(path.join(folder, name)) }))
    .filter(({ entries }) => entries);
  const entries = found.flatMap((manifest) => manifest.entries ?? []).filter((entry) => matches(folder, entry));
  return {
    manifests: found.map(({ name }) => name),
    entries: [...new Map(entries.map((entry) => [entry.file, entry])).values()],
  };
}

export function evidenceFolder(dir: string, id: string): string {
  return path.join(dir, "evidence", id);
}

/** Every id that the task has had, the present one first. */
export function evidenceIds({ id, record }: Task): string[] {
  return [...new Set([id, record?.id ?? id, ...(record?.formerIds ?? [])])];
}

/** The loop's own pictures in one folder of the board `dir`, by file name. */
export function loopEvidence(dir: string, id: string): Map<string, EvidenceEntry> {
  const folder = evidenceFolder(dir, id);
  return new Map(
    survey(folder).entries.map(({ file, claim, commit, hash }) => [
      file,
      { claim, commit, hash, path: path.join(folder, file) },
    ]),
  );
}

/** The same under every id that the task has had: a receipt that was written before a rename links to the old folder. */
export function taskEvidence(dir: string, task: Task): Map<string, EvidenceEntry> {
  return new Map(
    evidenceIds(task)
      .reverse()
      .flatMap((id) => [...loopEvidence(dir, id)]),
  );
}

/** The names in one folder that are not the person's: the pictures and the manifest. */
export function loopFiles(dir: string, id: string): Set<string> {
  const { manifests, entries } = survey(evidenceFolder(dir, id));
  return new Set([...manifests, ...entries.map(({ file }) => file)]);
}

export function isLoopPicture(dir: string, file: string): boolean {
  const name = path.basename(file);
  if (!name.startsWith("loop-")) return false;
  return loopEvidence(dir, path.basename(path.dirname(file))).get(name)?.path === file;
}

function firstName(stem: string, ending: string, isUsable: (name: string) => boolean): string {
  for (let nth = 1; ; nth++) {
    const name = `${stem}${nth > 1 ? `-${nth}` : ""}${ending}`;
    if (isUsable(name)) return name;
  }
}

/** Half a picture would match no manifest and pass for the person's, so it appears whole, and never over another file. */
function placeWhole(file: string, png: Buffer): void {
  const temporary = path.join(path.dirname(file), ".foldloop-picture.tmp");
  remove(temporary);
  fs.writeFileSync(temporary, png, { flush: true });
  try {
    fs.linkSync(temporary, file);
  } catch {
    // Some file systems have no hard links. This too refuses a name that is taken.
    createNew(file, png);
  } finally {
    remove(temporary);
  }
}

function replaceIn(folder: string, key: string, pictures: NewPicture[]): string[] {
  const { manifests, entries } = survey(folder);
  const old = entries.filter(({ task }) => task === key);
  if (pictures.length === 0 && old.length === 0) return [];
  const isFree = (name: string): boolean => !ifPresent(() => fs.lstatSync(path.join(folder, name)));
  const manifest = path.join(folder, manifests[0] ?? firstName("loop-manifest", ".json", isFree));
  const record = (files: Entry[]): void => writeJson(manifest, { version: 1, files, seal: sealOf(files) });

  const fresh = pictures.map(({ label, claim, commit, png }) => {
    const hash = sha256(png);
    const isThere = (name: string): boolean => old.some((entry) => entry.file === name && entry.hash === hash);
    const file = firstName(`loop-${label}-${hash.slice(0, 8)}`, ".png", (name) => isFree(name) || isThere(name));
    return { png, entry: { file, hash, claim, commit, task: key } };
  });
  const names = fresh.map(({ entry }) => entry.file);
  // The manifest names a picture before it exists and until it is gone, so a crash leaves none unaccounted for.
  record([...entries, ...fresh.map(({ entry }) => entry)]);
  for (const { png, entry } of fresh) if (isFree(entry.file)) placeWhole(path.join(folder, entry.file), png);
  for (const entry of old) {
    if (!names.includes(entry.file) && matches(folder, entry)) remove(path.join(folder, entry.file));
  }
  const kept = [...entries.filter(({ task }) => task !== key), ...fresh.map(({ entry }) => entry)];
  if (kept.length > 0) record(kept);
  else remove(manifest);
  return names;
}

/** Makes these the task's only pictures from the loop, under its present id, and gives their file names in order. */
export function replaceEvidence(dir: string, task: RecordedTask, pictures: NewPicture[]): string[] {
  const { key } = task.record;
  const here = evidenceFolder(dir, task.id);
  const names = replaceIn(here, key, pictures);
  const inode = (folder: string): number | undefined => ifPresent(() => fs.statSync(folder).ino);
  for (const id of evidenceIds(task).slice(1)) {
    const former = evidenceFolder(dir, id);
    // Where letter case is ignored, a former id may name the very same folder.
    if (inode(former) !== inode(here)) replaceIn(former, key, []);
  }
  return names;
}
