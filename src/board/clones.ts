// Clones may share a board, also through a sync service that no lock reaches. So a task's file names the clone that has its work.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { rememberLast } from "../system/remember.ts";
import { shellWord } from "../system/text.ts";
import type { BoardDirs } from "./folders.ts";
import { statusOf } from "./folders.ts";
import type { TaskFile } from "./scan.ts";
import { isIn, WITH_LOOP } from "./state.ts";

const HOST = `${os.hostname()}:`;

function homeOf({ stateDir }: BoardDirs): string {
  return path.dirname(stateDir).replace(/\/\.git$/, "");
}

/** The value of `loop_clone`. */
export const thisClone: (place: BoardDirs) => string = rememberLast(
  ({ stateDir }) => stateDir,
  (place) => HOST + homeOf(place),
);

/** Undefined for a clone on another machine, of which nothing can be known. */
function isStillThere(clone: string): boolean | undefined {
  if (!clone.startsWith(HOST)) return undefined;
  const home = clone.slice(HOST.length);
  return [".git/foldloop", "foldloop"].some((state) => fs.existsSync(path.join(home, state, "tasks")));
}

/** The other clone that works on a task, if one does. `hasRecord`: this clone has the record that its file names. */
export function otherCloneOf(place: BoardDirs, { content }: TaskFile, hasRecord: boolean): string | undefined {
  const { loop_id: key, loop_clone: clone } = content.loopKeys;
  if (key === undefined || clone === thisClone(place)) return undefined;
  const isOwnBoard = `${place.dir}/`.startsWith(`${homeOf(place)}/`);
  // An older release named no clone.
  if (clone === undefined) return hasRecord || isOwnBoard ? undefined : "another clone";
  // With the record, this is that clone after a move, or else a copy of it.
  return !hasRecord || (!isOwnBoard && isStillThere(clone)) ? `the clone ${clone}` : undefined;
}

/** Its clone is gone, and the person has since dragged it to where work is done. Nobody else is left to obey that. */
export function isHandedOn({ folder, content: { loopKeys } }: TaskFile): boolean {
  const wasDragged = isIn({ folder }, ...WITH_LOOP) && loopKeys.status !== statusOf(folder);
  return wasDragged && isStillThere(loopKeys.loop_clone ?? "") === false;
}

export function leftToOtherClone({ id }: TaskFile, clone: string): string {
  return `It belongs to ${clone}, which has its work and its verdict. To start it again in this one: \`foldloop move ${shellWord(id)} 1\`.`;
}
