// Which task a file is. Names pass from task to task, so `loop_id` says it, and without one the words must bear it out.

import { ExpectedError } from "../system/errors.ts";
import { type Content, readBrief } from "./content.ts";
import { openDocument } from "./document.ts";
import { keyStem, peekRecord, recallRecord, recordKeys, type TaskRecord } from "./record.ts";
import type { TaskFile } from "./scan.ts";
import { outline } from "./sections.ts";
import { CLOSED, isIn } from "./state.ts";

/** The records with these keys. A damaged one is left out, and is reported where a file claims it. */
export function allRecords(stateDir: string, keys = recordKeys(stateDir), read = peekRecord): TaskRecord[] {
  return keys.flatMap((key) => {
    try {
      return read(stateDir, key) ?? [];
    } catch (error) {
      if (error instanceof ExpectedError) return [];
      throw error;
    }
  });
}

/** The records that `matches` picks. Only those that it picked when they were last read are looked at again. */
export function recordsWhere(stateDir: string, matches: (record: TaskRecord) => boolean): TaskRecord[] {
  const likely = allRecords(stateDir, recordKeys(stateDir), recallRecord).filter(matches);
  return allRecords(
    stateDir,
    likely.map(({ key }) => key),
  ).filter(matches);
}

/** The records that were made for a task with this id. */
export function recordsNamed(stateDir: string, id: string, keys = recordKeys(stateDir)): TaskRecord[] {
  const stem = `${keyStem(id)}-`;
  const alike = keys.filter((key) => key.startsWith(stem));
  return allRecords(stateDir, alike).filter((record) => record.id === id || record.formerIds.includes(id));
}

const MAX_LINES = 300;
const MAX_WORDS = 200;

const wordsIn = (text: string): string[] => text.normalize("NFC").match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];

/** The lines that are surely the person's: in a section that the loop adds to, only those that are `known` already. */
export function wordingOf({ title = "", text }: Content, known?: readonly string[]): string[] {
  const { lines, sections } = outline(openDocument(text).body);
  const mayBeTheLoops = (at: number): boolean =>
    sections.some(({ name, heading, to }) => name !== "What" && at >= heading && at < to);
  const wording = [title, ...lines].flatMap((line, index) => {
    const words = wordsIn(line).slice(0, MAX_WORDS).join(" ");
    return words && (!known || !mayBeTheLoops(index - 1) || known.includes(words)) ? words : [];
  });
  return [...new Set(wording)].slice(0, MAX_LINES);
}

/** The file still says all that the record's task said. A near match is not enough: tasks from one template are near. */
export function keepsWording(record: TaskRecord, content: Content): boolean {
  const { wording, ownLines, verdict, run } = record;
  if (!wording) {
    // An older release kept only the hash of the brief, once there was work.
    const brief = verdict?.brief ?? run?.work?.brief;
    return brief === readBrief(content, ownLines).hash;
  }
  return wording.length > 0 && saysAll(content, wording);
}

export function saysAll({ title = "", text }: Content, wording: readonly string[]): boolean {
  const words = ` ${wordsIn(`${title}\n${text}`).join(" ")} `;
  return wording.every((line) => words.includes(` ${line} `));
}

/** Whether a file with no `loop_id` is this record's, as when an editor has saved an old buffer over it. */
export function hasLostItsKey(record: TaskRecord, { id, folder, content }: TaskFile): boolean {
  if (content.loopKeys.loop_id !== undefined || (isIn(record, ...CLOSED) && record.folder !== folder)) return false;
  // A file in 9 is never opened, so its name is all that there is.
  if (folder === "9-abandoned") return id === record.id;
  const hasItsBranch = record.branch !== undefined && content.loopKeys.loop_branch === record.branch.name;
  if (id !== record.id) return hasItsBranch && keepsWording(record, content);
  return hasItsBranch || keepsWording(record, content);
}

/** Which of the files that carry one key is the task itself. The others are copies. */
export function originalAmong<File extends TaskFile>(record: TaskRecord, files: readonly File[]): File | undefined {
  if (files.length < 2) return files[0];
  const likeness = ({ id, folder, content }: File): number => {
    const [hasName, isInPlace] = [id === record.id, folder === record.folder];
    return hasName && isInPlace
      ? 8
      : 4 * Number(keepsWording(record, content)) + 2 * Number(hasName) + Number(isInPlace);
  };
  return files.toSorted((one, other) => likeness(other) - likeness(one) || one.id.length - other.id.length)[0];
}
