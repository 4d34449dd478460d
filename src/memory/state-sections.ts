import { addPart, addToPart, lettersOf, type Note, type NoteEntry, type NotePart, newNote, partsOf } from "./note.ts";

/** The sections in file order. Each has its heading first, then other forms that are recognised too. */
const SECTIONS = {
  lastRun: ["Last run"],
  inProgress: ["In progress"],
  completed: ["Completed (this week)", "Completed this week"],
  escalated: ["Escalated to humans", "Escalated", "Escalations"],
  lessons: ["Lessons learned (write here, not in chat)", "Lessons learnt", "Lessons"],
  stopConditions: ["Stop conditions met since last review", "Stop conditions met", "Stop conditions"],
} as const;

export type StateSection = keyof typeof SECTIONS;
const ORDER = Object.keys(SECTIONS) as StateSection[];

export function newState(loop: string): string {
  return newNote(`# Loop state · ${loop}`, ...ORDER.flatMap((name) => ["", `## ${SECTIONS[name][0]}`]));
}

/** The loop that a file's title names, if it names one. */
export function loopOf(note: Note): string | undefined {
  const title = partsOf(note)[1]?.title ?? "";
  return /^loop state\s*[·:—–-]\s*(\S.*)$/i.exec(title)?.[1]?.replaceAll("\\", "");
}

function headingWords(title: string): string {
  return lettersOf(title.replace(/\(.*/, "")).replace(/^\d+/, "");
}

export function sectionNamed(title: string): StateSection | undefined {
  const words = headingWords(title);
  return ORDER.find((name) => SECTIONS[name].some((heading) => headingWords(heading) === words));
}

/** The parts under each heading of this name, with the person's subheadings. */
function partsIn(parts: readonly NotePart[], name: StateSection): NotePart[] {
  const exact = parts.filter(({ title }) => sectionNamed(title) === name);
  // A longer heading such as "Lessons learned so far" counts, but only if the file lacks the real section.
  const reworded = parts.filter(({ title }) => headingWords(title).startsWith(headingWords(SECTIONS[name][0])));
  const heads = new Set(exact.length > 0 ? exact : reworded.slice(0, 1));
  let level = Number.POSITIVE_INFINITY;
  return parts.filter((part) => {
    if (heads.has(part)) level = part.level;
    else if (part.level <= level || sectionNamed(part.title)) level = Number.POSITIVE_INFINITY;
    return Number.isFinite(level);
  });
}

export function entriesIn(note: Note, ...names: StateSection[]): NoteEntry[] {
  const parts = partsOf(note);
  return names.flatMap((name) => partsIn(parts, name)).flatMap(({ entries }) => entries);
}

/** Adds lines to a section. A heading that the person deleted comes back only when there is something to put under it. */
export function addToState(note: Note, name: StateSection, lines: readonly string[], where?: "start"): Note {
  if (lines.length === 0) return note;
  const parts = partsOf(note);
  const [part] = partsIn(parts, name);
  if (part) return addToPart(note, part, lines, where);
  const later = ORDER.slice(ORDER.indexOf(name) + 1).flatMap((other) => partsIn(parts, other))[0];
  return addPart(note, later?.heading ?? note.body.length, [`## ${SECTIONS[name][0]}`, ...lines]);
}
