import type { EventEmitter } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { bestEffort } from "../system/cache.ts";
import { errorCode, messageOf } from "../system/errors.ts";
import { asText, ifPresent, listFolder } from "../system/files.ts";
import { type Content, parseContent, readContent } from "./content.ts";
import { carryContents, recallContents, saveContents } from "./content-index.ts";
import { Unreadable } from "./document.ts";
import type { Folder } from "./folders.ts";
import { isTrusted, type Listed, type Listing, PARSING_MANY } from "./listing.ts";

export const MAX_TASK_BYTES = 1024 * 1024;

export interface TaskFile {
  id: string;
  folder: Folder;
  path: string;
  content: Content;
  size: number;
  modifiedAt: number;
  /** When it came onto the board. */
  addedAt: number;
}

export interface Problem {
  /** From the board's folder. */
  file: string;
  message: string;
}

export interface Scan {
  files: TaskFile[];
  problems: Problem[];
  /** The ids of files that are there but cannot be read now. */
  unreadable: Set<string>;
}

type Times = Pick<Listed, "size" | "mtimeMs" | "birthtimeMs">;

const MARKDOWN = /\.md$/i;
const NOT_A_TASK = /^[.~]|^readme\.md$/i;
const SYNC_CONFLICT =
  /\.sync-conflict-\d|[([][^()[\]]*\b(conflicted copy|case conflict|conflict(ed)?( \d[^()[\]]*)?(?=[)\]]))|_conflict-\d|_(BACKUP|BASE|LOCAL|REMOTE)_\d+\.md$/i;
const EVICTED = /^\.(.+\.md)\.icloud$/i;

/** Node builds these options anew for each file if it is given only the encoding, which adds a quarter to a read. */
const AS_TEXT = { encoding: "utf8", flag: "r" } as const;

/** Files in 9 are never opened. */
const UNOPENED: Content = {
  text: "",
  title: undefined,
  opening: undefined,
  addedAt: undefined,
  priority: 0,
  dependsOn: [],
  partOf: undefined,
  kind: undefined,
  keys: [],
  subsystem: undefined,
  manual: undefined,
  loopKeys: {},
  items: [],
  hasApplyPrompt: false,
  feedback: [],
};

export function idOf(name: string): string {
  return name.replace(MARKDOWN, "");
}

/** The ids in one folder, by the files' names alone. */
export function taskIdsIn(dir: string, folder: Folder): string[] {
  const isTask = (name: string): boolean => MARKDOWN.test(name) && !NOT_A_TASK.test(name) && !SYNC_CONFLICT.test(name);
  return listFolder(path.join(dir, folder)).filter(isTask).map(idOf);
}

export function isEvicted(file: string): boolean {
  return fs.existsSync(path.join(path.dirname(file), `.${path.basename(file)}.icloud`));
}

/** A task file's text, or undefined if it has gone. It throws `Unreadable`. */
export function readTaskText(file: string, listed?: Listed): { text: string; stats: Times } | undefined {
  try {
    return ifPresent(() => {
      const stats = listed ?? fs.statSync(file);
      if ("isFile" in stats && !stats.isFile()) throw new Unreadable("it is not a regular file");
      if (stats.size > MAX_TASK_BYTES)
        throw new Unreadable("it is over 1 MB, the limit for a task; move long logs to its evidence folder");
      // Reading straight to text is twice as quick, and marks what it cannot decode.
      const quick = fs.readFileSync(file, AS_TEXT);
      const text = quick.includes("\uFFFD") || quick.includes("\0") ? asText(fs.readFileSync(file)) : quick;
      if (text === undefined) throw new Unreadable("it is not UTF-8 text; save it as UTF-8");
      return { text, stats };
    });
  } catch (error) {
    throw errorCode(error) ? new Unreadable(messageOf(error)) : error;
  }
}

function taskFile(folder: Folder, file: string, name: string, content: Content, times: Times): TaskFile {
  const addedAt = content.addedAt ?? Math.floor(Math.min(times.birthtimeMs || Infinity, times.mtimeMs));
  return { id: name.slice(0, -3), folder, path: file, content, size: times.size, modifiedAt: times.mtimeMs, addedAt };
}

/** One task file, or undefined if it has gone. It throws `Unreadable`. */
export function readTaskFile(
  folder: Folder,
  file: string,
  read: (text: string) => Content = readContent,
  listed?: Listed,
): TaskFile | undefined {
  const name = path.basename(file);
  if (folder === "9-abandoned")
    return fs.existsSync(file)
      ? taskFile(folder, file, name, UNOPENED, { size: 0, mtimeMs: 0, birthtimeMs: 0 })
      : undefined;
  const found = readTaskText(file, listed);
  return found && taskFile(folder, file, name, read(found.text), found.stats);
}

const MANY_TO_PARSE = 100;

let last: Listing | undefined;

/** Reads every task file, or recalls it from `indexFile`. It writes nothing else, and one bad file never stops the others. */
export function scanBoard(listing: Listing, indexFile?: string): Scan {
  const earlier = last?.dir === listing.dir ? last : undefined;
  last = listing;
  const byText = earlier && carryContents(earlier, listing);
  if (!earlier && indexFile) recallContents(indexFile, listing);
  const scan: Scan = { files: [], problems: [], unreadable: new Set() };
  let hasLearned = false;
  let parsed = 0;
  const read = (text: string): Content => {
    const known = byText?.get(text);
    if (!known && ++parsed === MANY_TO_PARSE) (process as EventEmitter).emit(PARSING_MANY, true);
    return known ?? parseContent(text);
  };
  for (const entry of listing.entries) {
    const { folder, name, content } = entry;
    if (content && folder !== "9-abandoned") {
      scan.files.push(taskFile(folder, entry.path, name, content, entry));
      continue;
    }
    const file = scanEntry(scan, entry, read);
    if (!file || folder === "9-abandoned") continue;
    entry.content = file.content;
    hasLearned ||= isTrusted(entry, listing);
  }
  if (parsed >= MANY_TO_PARSE) (process as EventEmitter).emit(PARSING_MANY, false);
  // A running loop has it in memory from here on.
  if (!earlier && hasLearned && indexFile) saveContents(indexFile, listing);
  return scan;
}

function scanEntry(scan: Scan, entry: Listed, read: typeof readContent): TaskFile | undefined {
  const { folder, name, path: file } = entry;
  const report = (message: string, about = name): void => {
    if (folder !== "9-abandoned") scan.problems.push({ file: `${folder}/${about}`, message });
  };
  const evicted = EVICTED.exec(name)?.[1];
  if (evicted) {
    scan.unreadable.add(idOf(evicted));
    report("Left alone: a sync service has moved it off this disk; download it again.", evicted);
  } else if (NOT_A_TASK.test(name)) {
    return undefined;
  } else if (!MARKDOWN.test(name)) {
    const holdsNotes =
      folder !== "9-abandoned" && bestEffort(() => listFolder(file))?.some((inner) => MARKDOWN.test(inner));
    if (holdsNotes) report(`Not run: tasks go directly in ${folder}, not in a folder inside it.`);
    else if (/\.(txt|markdown)$/i.test(name)) report("Not run: a task's file name ends in .md.");
  } else if (SYNC_CONFLICT.test(name)) {
    report("Not run: it is a sync-conflict copy. Merge it into the task, then delete it.");
  } else {
    try {
      const task = readTaskFile(folder, file, read, entry.ctimeMs > 0 ? entry : undefined);
      if (task) scan.files.push(task);
      return task;
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      scan.unreadable.add(idOf(name));
      report(`Left alone: ${error.message.replace(/\.$/, "")}.`);
    }
  }
  return undefined;
}
