import fs from "node:fs";
import path from "node:path";
import type { BoardPlace } from "../board/board.ts";
import { idOf } from "../board/scan.ts";
import { ifReadable } from "../board/text-file.ts";
import { ExpectedError } from "../system/errors.ts";
import { readStored, writeJson } from "../system/files.ts";
import { hash } from "../system/text.ts";
import { type Note, openNote, spellingOf } from "./note.ts";
import { editNote, readLeniently, STATE_FILE, withMemoryLock } from "./note-file.ts";
import {
  addEntries,
  completion,
  dropSettled,
  escalation,
  itemOf,
  lastRunText,
  lesson,
  openEntries,
  pruneCompleted,
  type StateAddition,
  setInProgress,
  setLastRun,
  statusText,
  stopCondition,
  withoutTime,
} from "./state-entries.ts";
import { newState } from "./state-sections.ts";

export interface TickSummary {
  at: number;
  outcome: string;
  inProgress: { id: string; status: string }[];
  /** The tasks that completed in this tick. */
  completed: { id: string; outcome: string }[];
  /** Every task that is blocked now. */
  escalated: { id: string; key?: string; reason: string }[];
  stopConditions: string[];
}

/** What STATE.md itself cannot show: which lines are the loop's, and which the person has deleted. */
interface Ledger {
  version: 1;
  /** The Last run line as the loop wrote it. */
  lastRun: string;
  /** Hashes of the loop's In progress lines. Old ones are kept a while, since an editor may save an old copy. */
  own: string[];
  /** What has been escalated for the tasks that are still blocked. */
  escalated: { id: string; key?: string; line: string }[];
  /** Hashes of the escalations and stop conditions that the loop has written, the latest first. */
  raised?: string[];
  /** Entries that have not reached the file yet. */
  waiting: StateAddition[];
}

export const BOARD_LOOP = "foldloop";
const LESSONS_PER_CALL = 10;
const REMEMBERED_LINES = 500;

function ledgerFile({ stateDir }: BoardPlace): string {
  return path.join(stateDir, "state-ledger.json");
}

function loadLedger(place: BoardPlace): Ledger {
  return readStored<Ledger>(ledgerFile(place), 1) ?? { version: 1, lastRun: "", own: [], escalated: [], waiting: [] };
}

function lineKey(text: string): string {
  return hash(spellingOf(withoutTime(text))).slice(0, 12);
}

/** Stores the ledger first, so that neither a crash nor an unreadable file loses an entry. Returns any problem. */
function write(place: BoardPlace, ledger: Ledger, edit: (note: Note) => Note, lastRun: string): string | undefined {
  const waiting = [...new Map(ledger.waiting.map((addition) => [addition.text, addition])).values()];
  writeJson(ledgerFile(place), { ...ledger, waiting });
  return ifReadable(
    () => {
      const file = path.join(place.dir, STATE_FILE);
      editNote(file, {
        fresh: newState(BOARD_LOOP),
        waitIfEmpty: true,
        edit: (note) => addEntries(edit(note), waiting),
      });
      writeJson(ledgerFile(place), { ...ledger, lastRun, waiting: [] });
      return undefined;
    },
    (cause) => `${STATE_FILE} was left alone: ${cause}.`,
  );
}

/** While STATE.md is unreadable, the lessons wait in the ledger. The next tick reports the problem. */
export function addLessons(place: BoardPlace, lessons: readonly string[]): void {
  const said = lessons.filter((text) => /[\p{L}\p{N}]/u.test(text)).slice(0, LESSONS_PER_CALL);
  if (said.length === 0) return;
  try {
    withMemoryLock(place.stateDir, () => {
      const ledger = loadLedger(place);
      ledger.waiting.push(...said.map((text) => lesson(text, Date.now())));
      // A board that a sync service has briefly taken away must not be created again.
      if (fs.existsSync(place.dir)) write(place, ledger, (same) => same, ledger.lastRun);
      else writeJson(ledgerFile(place), ledger);
    });
  } catch (error) {
    // A damaged ledger must not fail the task. The next tick reports it.
    if (!(error instanceof ExpectedError)) throw error;
  }
}

/** If STATE.md is unreadable, this leaves it alone and returns a message for the person. */
export function recordTick(place: BoardPlace, tick: TickSummary): string | undefined {
  return withMemoryLock(place.stateDir, () => {
    const before = loadLedger(place);
    const stops = tick.stopConditions.map((text) => stopCondition(text, tick.at));
    const open = [...tick.escalated.map(({ id, reason }) => escalation(id, reason)), ...stops];
    const standing = new Set(open.map(({ text }) => lineKey(text)));
    const raised = new Set([...standing, ...before.escalated.map(({ line }) => line), ...(before.raised ?? [])]);
    const isSettled = (text: string): boolean => raised.has(lineKey(text)) && !standing.has(lineKey(text));
    const blocked = new Set(tick.escalated.flatMap(({ id, key }) => [id, key]));
    const escalated = before.escalated.filter(({ id, key, line }) => blocked.has(key ?? id) && standing.has(line));
    const told = new Set(escalated.map(({ line }) => line));
    const waiting = [
      ...before.waiting.filter(({ text }) => !isSettled(text)),
      ...tick.completed.map(({ id, outcome }) => completion(id, outcome, tick.at)),
      ...stops,
    ];
    for (const { id, key, reason } of tick.escalated) {
      const addition = escalation(id, reason);
      if (told.has(lineKey(addition.text))) continue;
      escalated.push({ id, key, line: lineKey(addition.text) });
      waiting.push(addition);
    }

    const inProgress = tick.inProgress.map(({ id, status }) => statusText(id, status));
    const own = new Set([...inProgress.map(lineKey), ...before.own]);
    const lastRun = lastRunText(tick.at, tick.outcome);
    const unchanged = new Set(inProgress);
    const edit = (note: Note): Note => {
      const current = setInProgress(note, inProgress, ({ text }) => unchanged.has(text) || own.has(lineKey(text)));
      return setLastRun(dropSettled(pruneCompleted(current, tick.at), isSettled), lastRun, before.lastRun);
    };
    const kept = [...own].slice(0, inProgress.length + REMEMBERED_LINES);
    const remembered = [...raised].slice(0, standing.size + REMEMBERED_LINES);
    return write(place, { ...before, own: kept, raised: remembered, escalated, waiting }, edit, lastRun);
  });
}

/** The ids under "In progress" in file order, including those that the person added. */
export function inProgressIds({ dir }: BoardPlace): string[] {
  const entries = readLeniently(path.join(dir, STATE_FILE), (text) => openEntries(openNote(text))) ?? [];
  const ids = entries.map(({ text }) => idOf(itemOf(text)));
  return [...new Set(ids)].filter(Boolean);
}
