import fs from "node:fs";
import path from "node:path";
import { isBlank, Unreadable } from "../board/document.ts";
import { isEvicted } from "../board/scan.ts";
import { errorCode, messageOf } from "../system/errors.ts";
import { asText, createNew, ifPresent, replaceIfUnchanged } from "../system/files.ts";
import { withLock } from "../system/lock.ts";
import { editedText, type Note } from "./note.ts";

export const STATE_FILE = "STATE.md";
export const RULES_FILE = "RULES.md";

const MAX_BYTES = 8 * 1024 * 1024;
/** An editor that saves in place, or a sync service, empties a file first. */
const SETTLE_MS = 60_000;

/** Every read-and-write of a repository's memory happens under this lock. */
export function withMemoryLock<T>(stateDir: string, act: () => T): T {
  return withLock(path.join(stateDir, "memory.lock"), act);
}

function orUnreadable<T>(act: () => T): T {
  try {
    return act();
  } catch (error) {
    const code = errorCode(error);
    throw code && code !== "ENOSPC" && code !== "EDQUOT" ? new Unreadable(messageOf(error)) : error;
  }
}

function readBytes(file: string): Buffer | undefined {
  return orUnreadable(() => {
    const stats = ifPresent(() => fs.statSync(file));
    if (!stats && isEvicted(file)) throw new Unreadable("a sync service has moved it off this disk; download it again");
    if (!stats && ifPresent(() => fs.lstatSync(file))) throw new Unreadable("it is a link to nothing");
    if (!stats) return undefined;
    if (!stats.isFile()) throw new Unreadable("it is not a regular file");
    if (stats.size > MAX_BYTES) throw new Unreadable("it is over 8 MB; move old entries to another file");
    return ifPresent(() => fs.readFileSync(file));
  });
}

/** Undefined if there is no such file. It throws `Unreadable`. */
export function readNoteText(file: string): string | undefined {
  const bytes = readBytes(file);
  const text = bytes && asText(bytes);
  if (bytes && text === undefined) throw new Unreadable("it is not UTF-8 text; save it as UTF-8");
  return text;
}

/** For a reader that changes nothing and must go on: one stray byte costs one letter, and a bad file gives nothing. */
export function glanceAt<T>(file: string, read: (text: string) => T): T | undefined {
  try {
    const bytes = readBytes(file);
    return bytes && !bytes.includes(0) ? read(bytes.toString("utf8")) : undefined;
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}

export interface NoteEdit {
  /** The text to start from where the file is missing or empty. */
  fresh: string;
  /** Leaves alone a file that has only just become empty. */
  patient?: boolean;
  edit(note: Note): Note;
}

/** Splices an edit into the file as it is now, again if the person saves meanwhile. It throws `Unreadable`. */
export function editNote(file: string, { fresh, patient, edit }: NoteEdit): void {
  orUnreadable(() => {
    for (let tries = 0; tries < 20; tries++) {
      const text = readNoteText(file);
      if (patient && text !== undefined && isBlank(text) && Date.now() - fs.statSync(file).mtimeMs < SETTLE_MS) {
        throw new Unreadable("it is empty, and may still be being saved");
      }
      const next = editedText(text === undefined || isBlank(text) ? fresh : text, edit);
      if (next === text) return;
      if (text === undefined ? createNew(file, next) : replaceIfUnchanged(file, text, next)) return;
    }
    throw new Unreadable("something else keeps rewriting it");
  });
}
