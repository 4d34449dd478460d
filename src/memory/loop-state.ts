import { Unreadable } from "../board/document.ts";
import type { Note } from "./note.ts";
import {
  addEntries,
  completion,
  escalation,
  isAbout,
  lastRunEntry,
  lastRunText,
  lesson,
  openEntries,
  pruneCompleted,
  readLastRun,
  setInProgress,
  setLastRun,
  statusText,
  stopCondition,
} from "./state-entries.ts";
import { entriesIn, loopOf, type StateSection } from "./state-sections.ts";

/** What one call of `foldloop state` records about a loop. */
export interface LoopReport {
  ran?: string;
  start?: string[];
  finish?: string[];
  escalate?: string[];
  /** The status, outcome or reason of those items. */
  note?: string;
  lesson?: string[];
  stop?: string[];
}

type LoopState = { version: 1; loop: string; lastRun: { at: string; outcome: string } | null } & Record<
  Exclude<StateSection, "lastRun">,
  string[]
>;

/** Throws `Unreadable` for another loop's file, because two loops would overwrite each other's Last run. */
export function requireLoop(note: Note, name: string): Note {
  const owner = loopOf(note) ?? name;
  if (owner.toLowerCase() === name.toLowerCase()) return note;
  throw new Unreadable(`it belongs to the loop "${owner}", and each loop needs a file of its own`);
}

export function applyReport(original: Note, report: LoopReport, at: number): Note {
  const { start = [], finish = [], escalate = [], note: remark = "" } = report;
  const items = [...start, ...finish, ...escalate];
  const started = start.map((item) => statusText(item, remark));
  const current = setInProgress(original, started, (entry) => items.some((item) => isAbout(entry, item)));
  const note = addEntries(pruneCompleted(current, at), [
    ...finish.map((item) => completion(item, remark, at)),
    ...escalate.map((item) => escalation(item, remark)),
    ...(report.lesson ?? []).map((text) => lesson(text, at)),
    ...(report.stop ?? []).map((text) => stopCondition(text, at)),
  ]);
  return report.ran === undefined ? note : setLastRun(note, lastRunText(at, report.ran));
}

export function loopState(note: Note, loop: string): LoopState {
  const lines = (name: StateSection): string[] => entriesIn(note, name).map(({ text }) => text);
  return {
    version: 1,
    loop,
    lastRun: readLastRun(lastRunEntry(note)?.text ?? "") ?? null,
    inProgress: openEntries(note).map(({ text }) => text),
    completed: lines("completed"),
    escalated: lines("escalated"),
    lessons: lines("lessons"),
    stopConditions: lines("stopConditions"),
  };
}
