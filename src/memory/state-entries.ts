import { localDay, oneLine } from "../system/text.ts";
import {
  inertText,
  isOneLine,
  lettersOf,
  linesOf,
  type Note,
  type NoteEntry,
  replaceLines,
  spellingOf,
} from "./note.ts";
import { addToState, entriesIn } from "./state-sections.ts";

/** A line for one of the sections that only grow. */
export interface StateAddition {
  section: "completed" | "escalated" | "lessons" | "stopConditions";
  text: string;
}

const MAX_TEXT = 400;
const WEEK_MS = 7 * 24 * 60 * 60_000;
const STAMP = String.raw`\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)`;
const LAST_RUN = new RegExp(String.raw`^(${STAMP})\s+·\s*(.*)$`);
const COMPLETED_AT = new RegExp(String.raw`\s·\s(${STAMP})$`);
const MET_AT = new RegExp(String.raw`\sat\s${STAMP}$`);
const LESSON_DAY = /^(\d{4}-\d\d-\d\d):?\s*/;

function stamp(at: number): string {
  return new Date(at).toISOString().replace(/\.\d+/, "");
}

/** An item must read back exactly as it was given, so one with special characters goes in a code span. */
function itemText(item: string): string {
  const text = oneLine(item, MAX_TEXT);
  if (/^[\p{L}\p{M}\p{N}]+([-_./ ][\p{L}\p{M}\p{N}]+)*$/u.test(text)) return text;
  const ticks = "`".repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return ticks.length > 1 ? `${ticks} ${text} ${ticks}` : `\`${text}\``;
}

/** The item that an entry is about. People also write items ticked, bold or linked. */
export function itemOf(entry: string): string {
  const text = entry.replace(/^\[[ xX]\]\s+/, "").replace(/^\*\*(.+?)\*\*/, "$1");
  const marked = /^(`+)(?!`)(.*?[^`])\1(?!`)/.exec(text)?.[2] ?? /^\[\[([^\]|#]+)/.exec(text)?.[1];
  return oneLine(marked ?? text.split(/\s(?:[—–→]|--?|->)(?:\s|$)|:\s/, 1)[0]?.replace(/\\(?=\W|_)/g, "") ?? "");
}

export function isAbout({ text }: NoteEntry, item: string): boolean {
  return itemOf(text).normalize("NFC") === oneLine(item, MAX_TEXT).normalize("NFC");
}

export function statusText(item: string, status: string): string {
  return [itemText(item), inertText(status, MAX_TEXT)].filter(Boolean).join(" — ");
}

export function completion(item: string, outcome: string, at: number): StateAddition {
  return { section: "completed", text: `${itemText(item)} → ${inertText(outcome, MAX_TEXT) || "done"} · ${stamp(at)}` };
}

export function escalation(item: string, reason: string): StateAddition {
  return { section: "escalated", text: statusText(item, reason) };
}

export function lesson(text: string, at: number): StateAddition {
  return { section: "lessons", text: `${localDay(at)}: ${inertText(oneLine(text).replace(LESSON_DAY, ""), MAX_TEXT)}` };
}

export function stopCondition(text: string, at: number): StateAddition {
  return { section: "stopConditions", text: `${inertText(text, MAX_TEXT)} at ${stamp(at)}` };
}

/** What makes two entries of a section the same, whenever they were written. */
const IDENTITY: Record<StateAddition["section"], (text: string) => string> = {
  completed: (text) => spellingOf(text.replace(COMPLETED_AT, "")),
  escalated: spellingOf,
  lessons: (text) => lettersOf(text.replace(LESSON_DAY, "")),
  stopConditions: (text) => spellingOf(withoutTime(text)),
};

/** Adds the entries that are not empty and not in the file yet. */
export function addEntries(original: Note, additions: readonly StateAddition[]): Note {
  let note = original;
  for (const name of new Set(additions.map(({ section }) => section))) {
    const seen = new Set(["", ...entriesIn(note, name).map(({ text }) => IDENTITY[name](text))]);
    const lines: string[] = [];
    for (const { section, text } of additions) {
      if (section !== name || seen.has(IDENTITY[name](text))) continue;
      seen.add(IDENTITY[name](text));
      lines.push(`- ${text}`);
    }
    note = addToState(note, name, lines);
  }
  return note;
}

/** Removes completions over a week old, but only those with the loop's timestamp and no remark under them. */
export function pruneCompleted(note: Note, now: number): Note {
  const old = entriesIn(note, "completed").filter(
    (entry) => isOneLine(entry) && now - Date.parse(COMPLETED_AT.exec(entry.text)?.[1] ?? "") > WEEK_MS,
  );
  return replaceLines(note, new Map(old.map(({ from }) => [from, undefined])));
}

/** A stop condition or an escalation, without the time that makes each sighting of it differ. */
export function withoutTime(text: string): string {
  return text.replace(MET_AT, "");
}

/** Removes the escalations and stop conditions that `isSettled` picks. One with a remark under it is struck through. */
export function dropSettled(note: Note, isSettled: (text: string) => boolean): Note {
  const settled = entriesIn(note, "escalated", "stopConditions").filter(({ text }) => isSettled(text));
  return replaceLines(note, new Map(settled.map((entry) => [entry.from, finishedLine(note, entry)])));
}

function bulletOf(note: Note, entry: NoteEntry): string {
  const [line = ""] = linesOf(note, entry);
  return line.slice(0, line.lastIndexOf(entry.text));
}

/** A remark under a finished item would lose its meaning without it, so that item is struck through and not removed. */
function finishedLine(note: Note, entry: NoteEntry): string | undefined {
  return isOneLine(entry) ? undefined : `${bulletOf(note, entry)}~~${entry.text}~~`;
}

export function lastRunText(at: number, outcome: string): string {
  return `${stamp(at)} · ${inertText(outcome, MAX_TEXT)}`.trimEnd();
}

export function lastRunEntry(note: Note): NoteEntry | undefined {
  return entriesIn(note, "lastRun").find(({ text }) => LAST_RUN.test(text));
}

export function readLastRun(text: string): { at: string; outcome: string } | undefined {
  const [, at, outcome = ""] = LAST_RUN.exec(text) ?? [];
  return at === undefined ? undefined : { at, outcome };
}

/** `previous` is the line that the loop wrote last time. If the person has reworded it, it is theirs and stays. */
export function setLastRun(note: Note, text: string, previous = ""): Note {
  const entry = lastRunEntry(note);
  const isEdited =
    entry &&
    readLastRun(entry.text)?.at === readLastRun(previous)?.at &&
    spellingOf(entry.text) !== spellingOf(previous);
  if (!entry || isEdited) return addToState(note, "lastRun", [text], "start");
  return replaceLines(note, new Map([[entry.from, text]]));
}

/** The list items under "In progress" that are neither ticked nor struck through. */
export function openEntries(note: Note): NoteEntry[] {
  return entriesIn(note, "inProgress").filter(({ isBullet, text }) => isBullet && !/^(~~|\[x\]\s|$)/i.test(text));
}

/** Updates, removes and adds entries so that those which `isOwn` picks match `wanted`. All other lines stay. */
export function setInProgress(note: Note, wanted: readonly string[], isOwn: (entry: NoteEntry) => boolean): Note {
  const left = new Map(wanted.map((text) => [itemOf(text), text]));
  const changes = new Map<number, string | undefined>();
  // If the person deletes the heading, its entries fall into the section above.
  for (const entry of entriesIn(note, "inProgress", "lastRun").filter((found) => found.isBullet && isOwn(found))) {
    const item = itemOf(entry.text);
    const text = left.get(item);
    left.delete(item);
    if (text === entry.text) continue;
    if (text === undefined) changes.set(entry.from, finishedLine(note, entry));
    else if (spellingOf(text) !== spellingOf(entry.text)) changes.set(entry.from, bulletOf(note, entry) + text);
  }
  const added = [...left.values()].map((text) => `- ${text}`);
  return addToState(replaceLines(note, changes), "inProgress", added);
}

/** Oldest first. A lesson with no date takes the date of the one above it. */
export function lessonsIn(note: Note): string[] {
  let day = "";
  const dated = entriesIn(note, "lessons").map((entry) => {
    day = LESSON_DAY.exec(entry.text)?.[1] ?? day;
    return { day, text: oneLine([entry.text, ...linesOf(note, entry).slice(1)].join(" ")) };
  });
  return dated
    .filter(({ text }) => text !== "")
    .sort((one, other) => one.day.localeCompare(other.day))
    .map(({ text }) => text);
}
