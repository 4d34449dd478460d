import type { BoardPlace } from "../../board/board.ts";
import { kindNamed } from "../../board/content.ts";
import { createTask } from "../../board/edit.ts";
import { ensureBoard } from "../../board/folders.ts";
import { MAX_NEW_TASK_BYTES, tooLarge } from "../../board/room.ts";
import { inertBlock } from "../../board/sections.ts";
import { KINDS } from "../../settings/vocabulary.ts";
import { ExpectedError } from "../../system/errors.ts";
import { oneLine } from "../../system/text.ts";
import { requireText } from "./task.ts";

export interface NewTaskKeys {
  priority?: string;
  kind?: string;
  dependsOn?: string;
}

/** Makes a task on the board, with the text's first line as its title, and gives its path. */
export function addTask(place: BoardPlace, typed: string, { priority, kind, dependsOn }: NewTaskKeys = {}): string {
  const text = requireText(typed, "title");
  if (kind !== undefined && !kindNamed(kind))
    throw new ExpectedError(`There is no kind "${kind}".`, `Choose from ${KINDS.join(", ")}.`);
  const bytes = Buffer.byteLength(text);
  if (bytes > MAX_NEW_TASK_BYTES)
    throw new ExpectedError(tooLarge(bytes, MAX_NEW_TASK_BYTES), "Put long logs in the task's evidence folder.");
  ensureBoard(place.dir);
  const title = oneLine(text.split("\n", 1)[0] ?? text, 200);
  // A title that looks like a heading must not become a section. An embed in it is the person's own, and stays one.
  const what = /^\s*(#|```|~~~|<!--|[-=]+\s*$)/m.test(text) ? inertBlock(text) : text;
  return createTask(place, title, { priority, kind: kindNamed(kind), depends_on: dependsOn }, what);
}
