// Evidence folders go by name, and a name may pass to another task. So a record lists the files that were its task's.
import fs from "node:fs";
import path from "node:path";
import { bestEffort } from "../system/cache.ts";
import { tinyglobby } from "../system/libraries.ts";
import type { BoardPlace } from "./board.ts";
import { evidenceFolder, evidenceIds, loopFiles } from "./evidence.ts";
import { FOLDERS } from "./folders.ts";
import { allRecords } from "./identity.ts";
import type { Task } from "./task.ts";

export interface EvidenceFile {
  /** The id whose folder it is in, and its path from there. */
  id: string;
  name: string;
  path: string;
  /** It changes when the file is saved again. */
  stamp: string;
}

function filesUnder(dir: string, id: string): EvidenceFile[] {
  const cwd = evidenceFolder(dir, id);
  if (!fs.existsSync(cwd)) return [];
  const loops = loopFiles(dir, id);
  const names = tinyglobby()
    .globSync("**", { cwd })
    .filter((name) => !loops.has(name));
  return names.sort().map((name) => {
    const file = path.join(cwd, name);
    const stats = bestEffort(() => fs.statSync(file));
    return { id, name, path: file, stamp: `${id}/${name} ${stats?.size} ${stats?.mtimeMs}` };
  });
}

/** The person's files for a task: those that were seen to be its own, and any others under a name that no other task has. */
export function personsEvidence({ dir, stateDir }: BoardPlace, task: Task): EvidenceFile[] {
  const own = new Set(task.record?.evidence);
  const isItsName = (id: string): boolean =>
    id === task.id || !FOLDERS.some((folder) => fs.existsSync(path.join(dir, folder, `${id}.md`)));
  const files = evidenceIds(task)
    .flatMap((id) => filesUnder(dir, id))
    .filter(({ id, stamp }) => own.has(stamp) || isItsName(id));
  if (files.every(({ stamp }) => own.has(stamp))) return files;
  const others = new Set(allRecords(stateDir).flatMap(({ evidence = [] }) => evidence));
  return files.filter(({ stamp }) => own.has(stamp) || !others.has(stamp));
}
