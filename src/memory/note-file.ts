import fs from "node:fs";
import path from "node:path";
import { isBlank, Unreadable } from "../board/document.ts";
import { isEvicted } from "../board/scan.ts";
import { ifReadable, readFileUpTo, readTextUpTo, refusalAsUnreadable } from "../board/text-file.ts";
import { createNew, ifPresent, replaceIfUnchanged } from "../system/files.ts";
import { withLock } from "../system/lock.ts";
import { editedText, type Note } from "./note.ts";

export const STATE_FILE = "STATE.md";
export const RULES_FILE = "RULES.md";

const MAX_MB = 8;
/** How long an empty file is left alone. An editor that saves in place, or a sync service, empties a file first. */
const SETTLE_MS = 60_000;

/** Every change to a repository's memory takes this lock. */
export function withMemoryLock<T>(stateDir: string, act: () => T): T {
  return withLock(path.join(stateDir, "memory.lock"), act);
}

/** Returns undefined if there is no such file. Throws `Unreadable`. */
export function readNoteText(file: string): string | undefined {
  const text = readTextUpTo(file, MAX_MB);
  if (text !== undefined) return text;
  // In both cases the content exists somewhere, and a fresh file would hide it.
  if (isEvicted(file)) throw new Unreadable("a sync service has moved it off this disk; download it again");
  if (ifPresent(() => fs.lstatSync(file))?.isSymbolicLink()) throw new Unreadable("it is a link to nothing");
  return undefined;
}

/** For callers that only read and must go on. Bytes that are not UTF-8 are replaced, and a bad file gives undefined. */
export function readLeniently<T>(file: string, read: (text: string) => T): T | undefined {
  return ifReadable(() => {
    const bytes = readFileUpTo(file, MAX_MB);
    return bytes && !bytes.includes(0) ? read(bytes.toString("utf8")) : undefined;
  });
}

interface NoteEdit {
  /** The text to start from where the file is missing or empty. */
  fresh: string;
  /** Leaves alone a file that has only just become empty. */
  waitIfEmpty?: boolean;
  edit(note: Note): Note;
}

/** Applies an edit to the file as it is now, and starts again if the person saves meanwhile. Throws `Unreadable`. */
export function editNote(file: string, { fresh, waitIfEmpty, edit }: NoteEdit): void {
  refusalAsUnreadable(() => {
    for (let tries = 0; tries < 20; tries++) {
      const text = readNoteText(file);
      if (waitIfEmpty && text !== undefined && isBlank(text) && Date.now() - fs.statSync(file).mtimeMs < SETTLE_MS) {
        throw new Unreadable("it is empty, and may still be being saved");
      }
      const next = editedText(text === undefined || isBlank(text) ? fresh : text, edit);
      if (next === text) return;
      if (text === undefined ? createNew(file, next) : replaceIfUnchanged(file, text, next)) return;
    }
    throw new Unreadable("something else keeps rewriting it");
  });
}
