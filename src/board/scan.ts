import fs from "node:fs";
import path from "node:path";
import { asText, ifPresent, listFolder } from "../system/files.ts";
import { errorCode, messageOf } from "../system/trouble.ts";
import { type Content, readContent } from "./content.ts";
import { Unreadable } from "./document.ts";
import { FOLDERS, type Folder } from "./folders.ts";

export const MAX_TASK_BYTES = 1024 * 1024;

export interface TaskFile {
  id: string;
  folder: Folder;
  path: string;
  content: Content;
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

const MARKDOWN = /\.md$/i;
const DROPPING = /^[.~]|^readme\.md$/i;
const SYNC_CONFLICT =
  /\.sync-conflict-\d|[([][^()[\]]*\b(conflicted copy|case conflict|conflict(ed)?( \d[^()[\]]*)?(?=[)\]]))|_conflict-\d|_(BACKUP|BASE|LOCAL|REMOTE)_\d+\.md$/i;
const EVICTED = /^\.(.+\.md)\.icloud$/i;

/** Files in 9 are never opened. */
const UNOPENED: Content = {
  text: "",
  title: undefined,
  priority: 0,
  dependsOn: [],
  kind: undefined,
  scenarios: undefined,
  phase: 0,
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

export function isEvicted(file: string): boolean {
  return fs.existsSync(path.join(path.dirname(file), `.${path.basename(file)}.icloud`));
}

/** A task file's text, or undefined if it has gone. It throws `Unreadable`. */
export function readTaskText(file: string): { text: string; stats: fs.Stats } | undefined {
  try {
    return ifPresent(() => {
      const stats = fs.statSync(file);
      if (!stats.isFile()) throw new Unreadable("it is not a regular file");
      if (stats.size > MAX_TASK_BYTES) throw new Unreadable("it is over 1 MB; move long logs to its evidence folder");
      const text = asText(fs.readFileSync(file));
      if (text === undefined) throw new Unreadable("it is not UTF-8 text; save it as UTF-8");
      return { text, stats };
    });
  } catch (error) {
    throw errorCode(error) ? new Unreadable(messageOf(error)) : error;
  }
}

/** Parsing costs far more than reading, and a running loop reads the same text again and again. */
let parsed = new Map<string, Content>();

/** One task file, or undefined if it has gone. It throws `Unreadable`. */
export function readTaskFile(folder: Folder, file: string): TaskFile | undefined {
  const id = idOf(path.basename(file));
  if (folder === "9-abandoned") {
    return fs.existsSync(file) ? { id, folder, path: file, content: UNOPENED, modifiedAt: 0, addedAt: 0 } : undefined;
  }
  const { text, stats } = readTaskText(file) ?? {};
  if (text === undefined || !stats) return undefined;
  const known = parsed.get(file);
  const content = known?.text === text ? known : readContent(text);
  const addedAt =
    Date.parse(content.loopKeys.loop_added ?? "") || Math.floor(Math.min(stats.birthtimeMs || Infinity, stats.mtimeMs));
  return { id, folder, path: file, content, modifiedAt: stats.mtimeMs, addedAt };
}

/** Reads every task file. It writes nothing, and one bad file never stops the others. */
export function scanBoard(dir: string): Scan {
  const scan: Scan = { files: [], problems: [], unreadable: new Set() };
  for (const folder of FOLDERS) {
    for (const name of listFolder(path.join(dir, folder))) scanEntry(scan, dir, folder, name);
  }
  // A file that was dragged during the scan has been seen twice.
  const ids = scan.files.map(({ id }) => id);
  if (new Set(ids).size < ids.length) scan.files = scan.files.filter((file) => fs.existsSync(file.path));
  parsed = new Map(scan.files.map((file) => [file.path, file.content]));
  return scan;
}

function scanEntry(scan: Scan, dir: string, folder: Folder, name: string): void {
  const file = path.join(dir, folder, name);
  const report = (message: string, about = name): void => {
    if (folder !== "9-abandoned") scan.problems.push({ file: `${folder}/${about}`, message });
  };
  const evicted = EVICTED.exec(name)?.[1];
  if (evicted) {
    scan.unreadable.add(idOf(evicted));
    report("Left alone: a sync service has moved it off this disk; download it again.", evicted);
  } else if (DROPPING.test(name)) {
    return;
  } else if (!MARKDOWN.test(name)) {
    const holdsNotes = folder !== "9-abandoned" && listFolder(file).some((inner) => MARKDOWN.test(inner));
    if (holdsNotes) report(`Not run: tasks go directly in ${folder}, not in a folder inside it.`);
    else if (/\.(txt|markdown)$/i.test(name)) report("Not run: a task's file name ends in .md.");
  } else if (SYNC_CONFLICT.test(name)) {
    report("Not run: it is a sync-conflict copy. Merge it into the task, then delete it.");
  } else {
    try {
      const task = readTaskFile(folder, file);
      if (task) scan.files.push(task);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      scan.unreadable.add(idOf(name));
      report(`Left alone: ${error.message.replace(/\.$/, "")}.`);
    }
  }
}
