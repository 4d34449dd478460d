import fs from "node:fs";
import path from "node:path";
import { FOLDERS } from "../../board/folders.ts";
import { idOf } from "../../board/scan.ts";
import { errorCode } from "../../system/errors.ts";
import { RULES_FILE, STATE_FILE } from "../note-file.ts";

export const MAX_FILE_BYTES = 10 * 1024 * 1024;
/** The limit for evidence and attachments together. Tasks, STATE.md and RULES.md do not count towards it. */
const MAX_EXTRA_BYTES = 100 * 1024 * 1024;

/** Paths are from the board's folder. */
export interface BoardFiles {
  /** Changes when the folder is deleted and made again. */
  identity: string;
  files: Map<string, fs.Stats>;
  /** Files and folders that exist but cannot be read now. The history keeps their last good version. */
  unavailable: Set<string>;
  /** The files that are unavailable because they are past a size limit. */
  tooBig: string[];
}

const JUNK = /^[.~]|~$|^#.*#$|\.(tmp|sw[op]|crdownload)$|^(thumbs\.db|desktop\.ini|node_modules|git~1)$/i;
const NOT_MEMORY = /^(STATUS\.md|PAUSE(\.md|\.txt)?)$/;
const EVICTED = /^\.(.+)\.icloud$/;
const TASK = new RegExp(`^(?:${FOLDERS.join("|")})/(?!readme\\.md$)([^/]+\\.md)$`, "i");
const OWN_FOLDERS = new Set<string>([...FOLDERS, "evidence", "reviews"]);

/** The id of the task at this path, or undefined if the file is not a task. */
export function taskIdAt(file: string): string | undefined {
  const name = TASK.exec(file)?.[1];
  return name && idOf(name).normalize("NFC");
}

export function isMemoryFile(file: string): boolean {
  return file === STATE_FILE || file === RULES_FILE;
}

/** Returns undefined on any error from the system. `refused` is called unless the path simply does not exist. */
export function unlessRefused<T>(look: () => T, refused?: () => void): T | undefined {
  try {
    return look();
  } catch (error) {
    const code = errorCode(error);
    if (!code) throw error;
    if (code !== "ENOENT" && code !== "ENOTDIR") refused?.();
    return undefined;
  }
}

/** Lists every file that the history keeps, without opening any. */
export function listBoardFiles(dir: string, projectRoot: string, except: readonly string[] = []): BoardFiles {
  const top = unlessRefused(() => fs.statSync(dir));
  const identity = top ? `${top.ino} ${top.birthtimeMs}` : "";
  const found: BoardFiles = { identity, files: new Map(), unavailable: new Set(), tooBig: [] };
  // A board at the top of a project or of an Obsidian vault shares its folder with unrelated files.
  const isShared = !path.relative(dir, projectRoot).startsWith("..") || fs.existsSync(path.join(dir, ".obsidian"));

  const walk = (folder: string): void => {
    const list = (): fs.Dirent[] => fs.readdirSync(path.join(dir, folder), { withFileTypes: true });
    for (const entry of unlessRefused(list, () => found.unavailable.add(folder.slice(0, -1))) ?? []) {
      const file = folder + entry.name;
      const evicted = EVICTED.exec(entry.name)?.[1];
      if (evicted) found.unavailable.add(folder + evicted);
      if (JUNK.test(entry.name) || NOT_MEMORY.test(file) || except.includes(file)) continue;
      if (isShared && folder === "" && !OWN_FOLDERS.has(file) && !isMemoryFile(file)) continue;
      if (entry.isDirectory() || OWN_FOLDERS.has(file)) {
        walk(`${file}/`);
      } else if (!entry.isSymbolicLink() || isMemoryFile(file) || taskIdAt(file)) {
        const stats = unlessRefused(() => fs.statSync(`${dir}/${file}`));
        if (stats?.isFile()) found.files.set(file, stats);
        else found.unavailable.add(file);
      }
    }
  };
  walk("");
  applyLimits(found);
  return found;
}

/** The smallest files are kept first, so one video does not push out a hundred notes. */
function applyLimits({ files, unavailable, tooBig }: BoardFiles): void {
  const limited = [...files].filter(
    ([file, { size }]) => size > MAX_FILE_BYTES || !(taskIdAt(file) || isMemoryFile(file)),
  );
  let total = 0;
  for (const [file, { size }] of limited.sort(([, one], [, other]) => one.size - other.size)) {
    total += size;
    if (size <= MAX_FILE_BYTES && total <= MAX_EXTRA_BYTES) continue;
    files.delete(file);
    unavailable.add(file);
    tooBig.push(file);
  }
}

/** Whether the path, or a folder above it, is unavailable. */
export function isUnavailable({ unavailable }: BoardFiles, file: string): boolean {
  for (let end = file.length; end > 0; end = file.lastIndexOf("/", end - 1)) {
    if (unavailable.has(file.slice(0, end))) return true;
  }
  return unavailable.has("");
}

/** Returns undefined for a file that is unreadable or blank. Files are briefly empty while they are saved or synced. */
export function readGoodVersion(file: string): Buffer | undefined {
  const bytes = unlessRefused(() => fs.readFileSync(file));
  return bytes?.some((byte) => byte > 32) ? bytes : undefined;
}
