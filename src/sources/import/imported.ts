import fs from "node:fs";
import path from "node:path";
import { type BoardPlace, readBoard } from "../../board/board.ts";
import { readContent } from "../../board/content.ts";
import { Unreadable } from "../../board/document.ts";
import { FOLDERS, type Folder } from "../../board/folders.ts";
import { recordsNamed } from "../../board/identity.ts";
import { recordKeys } from "../../board/record.ts";
import { idOf } from "../../board/scan.ts";
import { ifPresent, listFolder, readStored, writeJson } from "../../system/files.ts";

/** The task that an entry became. */
export interface Imported {
  id: string;
  /** 6 for a task that was merged and cleared away. */
  folder: Folder;
  /** Of the entry as it was then. */
  hash?: string;
}

export interface Holdings {
  /** By `loop_source`. */
  imported: ReadonlyMap<string, Imported>;
  isTaken(id: string): boolean;
}

/** The id that each `loop_source` was given, for when the task's file has gone or no longer says. */
interface Ledger {
  version: 1;
  ids: Record<string, string>;
}

const ledgerFile = ({ stateDir }: BoardPlace): string => path.join(stateDir, "imports.json");
const readLedger = (place: BoardPlace): Ledger["ids"] => readStored<Ledger>(ledgerFile(place), 1)?.ids ?? {};

export function addToLedger(place: BoardPlace, ids: Ledger["ids"]): void {
  // An id that is given out again no longer stands for the task that was deleted.
  const reused = new Set(Object.values(ids));
  const kept = Object.fromEntries(Object.entries(readLedger(place)).filter(([, id]) => !reused.has(id)));
  writeJson(ledgerFile(place), { version: 1, ids: { ...kept, ...ids } } satisfies Ledger);
}

/** The source keys of a file that the board does not read: one in 9, or one that is broken elsewhere. */
function keysIn(file: string): Record<string, string> {
  const text = ifPresent(() => (fs.statSync(file).isFile() ? fs.readFileSync(file, "utf8") : "")) ?? "";
  const lines = ["loop_source", "loop_source_hash"].map(
    (key) => new RegExp(`^${key}:.*(\r?\n +.*)*`, "m").exec(text)?.[0],
  );
  try {
    return readContent(["---", ...lines, "---"].join("\n")).loopKeys;
  } catch (error) {
    if (error instanceof Unreadable) return {};
    throw error;
  }
}

/** What earlier imports left on the board, and which ids are free. It writes nothing. */
export function readHoldings(place: BoardPlace): Holdings {
  const { tasks, clearedAway } = readBoard(place);
  const read = new Map(
    tasks.filter(({ folder }) => folder !== "9-abandoned").map((task) => [task.path, task.content.loopKeys]),
  );
  const imported = new Map<string, Imported>();
  const unmarked = new Map<string, Imported>();
  const ids = tasks.flatMap(({ record }) => record?.formerIds ?? []);
  for (const folder of FOLDERS) {
    for (const name of listFolder(path.join(place.dir, folder))) {
      const visible = name.replace(/^\.(.+)\.icloud$/, "$1");
      if (!/^[^.~].*\.md$/i.test(visible)) continue;
      const [id, file] = [idOf(visible), path.join(place.dir, folder, name)];
      const { loop_source: key, loop_source_hash: hash } = read.get(file) ?? keysIn(file);
      ids.push(id);
      if (!key) unmarked.set(id, { id, folder });
      else if (!imported.has(key)) imported.set(key, { id, folder, hash });
    }
  }
  const loosely = (id: string): string => id.normalize("NFC").toLowerCase();
  const taken = new Set(ids.map(loosely));
  for (const [key, id] of Object.entries(readLedger(place))) {
    if (imported.has(key)) continue;
    const task = unmarked.get(id) ?? (!taken.has(id) && clearedAway(id) && { id, folder: "6-complete" as const });
    if (task) imported.set(key, task);
  }
  const records = recordKeys(place.stateDir);
  return { imported, isTaken: (id) => taken.has(id) || recordsNamed(place.stateDir, id, records).length > 0 };
}
