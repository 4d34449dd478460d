import fs from "node:fs";
import path from "node:path";
import { FOLDERS } from "../board/folders.ts";
import { idOf } from "../board/scan.ts";
import { errorCode } from "../system/errors.ts";
import { RULES_FILE, STATE_FILE } from "./note-file.ts";

export const MAX_FILE_BYTES = 10 * 1024 * 1024;
/** For evidence and attachments together. Tasks, STATE.md and RULES.md do not count towards it. */
const MAX_EXTRA_BYTES = 100 * 1024 * 1024;

/** Paths are from the board's folder. */
export interface BoardFiles {
  /** Differs when the folder was deleted and made again. */
  identity: string;
  files: Map<string, fs.Stats>;
  /** Files and folders that are there but cannot be had now. Their last good version stands. */
  held: Set<string>;
  /** The files among those that are past a size limit. */
  tooBig: string[];
}

const DROPPING = /^[.~]|~$|^#.*#$|\.(tmp|sw[op]|crdownload)$|^(thumbs\.db|desktop\.ini|node_modules|git~1)$/i;
const NOT_MEMORY = /^(STATUS\.md|PAUSE(\.md|\.txt)?)$/;
const EVICTED = /^\.(.+)\.icloud$/;
const TASK = new RegExp(`^(?:${FOLDERS.join("|")})/(?!readme\\.md$)([^/]+\\.md)$`, "i");
const OWN_FOLDERS = new Set<string>([...FOLDERS, "evidence", "reviews"]);

/** The id of the task at a path, if a task is what it is. */
export function taskIdAt(file: string): string | undefined {
  const name = TASK.exec(file)?.[1];
  return name && idOf(name).normalize("NFC");
}

export function isNote(file: string): boolean {
  return file === STATE_FILE || file === RULES_FILE;
}

/** Undefined where the system refuses; `refused` hears of it unless the path is simply not there. */
export function attempt<T>(look: () => T, refused?: () => void): T | undefined {
  try {
    return look();
  } catch (error) {
    const code = errorCode(error);
    if (!code) throw error;
    if (code !== "ENOENT" && code !== "ENOTDIR") refused?.();
    return undefined;
  }
}

/** Looks at every file that history keeps, and opens none. */
export function listBoardFiles(dir: string, projectRoot: string, except: readonly string[] = []): BoardFiles {
  const top = attempt(() => fs.statSync(dir));
  const identity = top ? `${top.ino} ${top.birthtimeMs}` : "";
  const found: BoardFiles = { identity, files: new Map(), held: new Set(), tooBig: [] };
  // A board at the top of the project, or of a whole vault, is among files that are not its own.
  const isShared = !path.relative(dir, projectRoot).startsWith("..") || fs.existsSync(path.join(dir, ".obsidian"));

  const walk = (folder: string): void => {
    const list = (): fs.Dirent[] => fs.readdirSync(path.join(dir, folder), { withFileTypes: true });
    for (const entry of attempt(list, () => found.held.add(folder.slice(0, -1))) ?? []) {
      const file = folder + entry.name;
      const evicted = EVICTED.exec(entry.name)?.[1];
      if (evicted) found.held.add(folder + evicted);
      if (DROPPING.test(entry.name) || NOT_MEMORY.test(file) || except.includes(file)) continue;
      if (isShared && folder === "" && !OWN_FOLDERS.has(file) && !isNote(file)) continue;
      if (entry.isDirectory() || OWN_FOLDERS.has(file)) {
        walk(`${file}/`);
      } else if (!entry.isSymbolicLink() || isNote(file) || taskIdAt(file)) {
        const stats = attempt(() => fs.statSync(`${dir}/${file}`));
        if (stats?.isFile()) found.files.set(file, stats);
        else found.held.add(file);
      }
    }
  };
  walk("");
  applyLimits(found);
  return found;
}

/** The smallest files are kept first, so one video does not push out a hundred notes. */
function applyLimits({ files, held, tooBig }: BoardFiles): void {
  const limited = [...files].filter(([file, { size }]) => size > MAX_FILE_BYTES || !(taskIdAt(file) || isNote(file)));
  let total = 0;
  for (const [file, { size }] of limited.sort(([, one], [, other]) => one.size - other.size)) {
    total += size;
    if (size <= MAX_FILE_BYTES && total <= MAX_EXTRA_BYTES) continue;
    files.delete(file);
    held.add(file);
    tooBig.push(file);
  }
}

/** Whether a path, or a folder above it, is held. */
export function isHeld({ held }: BoardFiles, file: string): boolean {
  for (let end = file.length; end > 0; end = file.lastIndexOf("/", end - 1)) {
    if (held.has(file.slice(0, end))) return true;
  }
  return held.has("");
}

/** A file's bytes, unless it cannot be read, or is empty as files are while they are saved or synced. */
export function readGoodVersion(file: string): Buffer | undefined {
  const bytes = attempt(() => fs.readFileSync(file));
  return bytes?.some((byte) => byte > 32) ? bytes : undefined;
}
