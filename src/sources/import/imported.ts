import fs from "node:fs";
import path from "node:path";
import { type BoardPlace, readBoard } from "../../board/board.ts";
import { readContent } from "../../board/content.ts";
import { FOLDERS, type Folder } from "../../board/folders.ts";
import { recordsNamed } from "../../board/identity.ts";
import { recordKeys } from "../../board/record.ts";
import { idOf } from "../../board/scan.ts";
import { ifReadable } from "../../board/text-file.ts";
import { ifPresent, listFolder, readStored, writeJson } from "../../system/files.ts";

/** The task that an entry became. */
export interface ImportedTask {
  id: string;
  /** A task that was merged and then cleared away counts as in 6-complete. */
  folder: Folder;
  /** The hash of the entry when it was imported. */
  hash?: string;
}

export interface EarlierImports {
  /** The keys are `loop_source` values. */
  imported: ReadonlyMap<string, ImportedTask>;
  isTaken(id: string): boolean;
}

/** The task id for each `loop_source`, in case the task's file has gone or has lost that key. */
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

/** Reads only the source keys, from a file that the board skips because it is abandoned or otherwise broken. */
function keysIn(file: string): Record<string, string> {
  const text = ifPresent(() => (fs.statSync(file).isFile() ? fs.readFileSync(file, "utf8") : "")) ?? "";
  const lines = ["loop_source", "loop_source_hash"].map(
    (key) => new RegExp(`^${key}:.*(\r?\n +.*)*`, "m").exec(text)?.[0],
  );
  return ifReadable(() => readContent(["---", ...lines, "---"].join("\n")).loopKeys) ?? {};
}

/** What earlier imports left on the board, and which ids are taken. */
export function readEarlierImports(place: BoardPlace): EarlierImports {
  const { tasks, clearedAway } = readBoard(place);
  const read = new Map(
    tasks.filter(({ folder }) => folder !== "9-abandoned").map((task) => [task.path, task.content.loopKeys]),
  );
  const imported = new Map<string, ImportedTask>();
  const unmarked = new Map<string, ImportedTask>();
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
  const caseless = (id: string): string => id.normalize("NFC").toLowerCase();
  const taken = new Set(ids.map(caseless));
  for (const [key, id] of Object.entries(readLedger(place))) {
    if (imported.has(key)) continue;
    const task = unmarked.get(id) ?? (!taken.has(id) && clearedAway(id) && { id, folder: "6-complete" as const });
    if (task) imported.set(key, task);
  }
  const records = recordKeys(place.stateDir);
  return { imported, isTaken: (id) => taken.has(id) || recordsNamed(place.stateDir, id, records).length > 0 };
}
