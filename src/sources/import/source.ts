import { oneLine } from "../../system/text.ts";

/** `held` is work that nobody should start yet. `dropped` is not imported. */
export type State = "open" | "done" | "held" | "dropped";

export interface Status {
  state: State;
  /** What the person should be told of it, such as the word that held it. */
  remark?: string;
}

/** How a source names an entry. */
export interface Name {
  /** One spelling, which no other entry of the source has. It is stored in task files, so it must never change. */
  id: string;
  /** As the person knows it; empty where the source has no ids. */
  label: string;
}

export interface Need extends Name {
  /** It follows from how the source is laid out, and so gives way where it would close a cycle. */
  isInferred?: boolean;
}

/** A piece of an entry's text, as the source has it. */
export interface Part {
  label?: string;
  text: string;
}

/** What becomes one task. */
export interface Entry extends Name, Status {
  title: string;
  parts: Part[];
  needs: Need[];
  priority?: string;
  labels?: string[];
}

export interface Skipped {
  what: string;
  why: string;
  /** Set where other entries may depend on it. */
  id?: string;
}

/** What a reader makes of a file or a folder. */
export interface Listing {
  format: string;
  /** In the order of work. */
  entries: Entry[];
  skipped: Skipped[];
  notes?: string[];
  /** Pieces of an id by which an entry is still known when the rest has changed, the surest first. */
  likenesses?: RegExp[];
}

export interface Source extends Listing {
  /** The same for every spelling of its path, and with nothing of this machine in it. */
  name: string;
}

const STATES: [State, RegExp][] = [
  ["done", /^(done|complete|completed|closed|finished|resolved|fixed|shipped|released|merged|passed|passing)$/],
  ["dropped", /^(cancell?ed|wontdo|wontfix|abandoned|archived|rejected|dropped|duplicate|obsolete|skipped|draft)$/],
  ["held", /^(deferred|blocked|onhold|hold|paused|postponed|waiting|later|someday|icebox|parked)$/],
  // Somebody has written it already, and the loop would write it again.
  ["held", /^((in|code|needs|readyfor|under)?(review|qa|testing))$/],
  ["open", /^(|todo|open|new|pending|backlog|ready|next|planned|notstarted|inprogress|doing|started|wip|active)$/],
];

/** Undefined for a word that says nothing here. */
export function stateNamed(typed: string): State | undefined {
  const word = typed.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  return STATES.find(([, words]) => words.test(word))?.[0];
}

export function statusNamed(typed: string): Status {
  const state = stateNamed(typed);
  const remark = `its status is "${oneLine(typed, 40)}"`;
  if (!state) return { state: "open", remark: `${remark}, which is taken as not done` };
  return state === "held" || state === "dropped" ? { state, remark } : { state };
}

/** `US-007`, `us7` and `#US-7` are one id. */
export function nameOf(typed: string): Name {
  const label = oneLine(typed, 100);
  const id = label.normalize("NFC").toLowerCase().replace(/^#/, "");
  return { id: id.replace(/(?<=\p{L})[-_ ](?=\d)/gu, "").replace(/(?<!\d)0+(?=\d)/g, ""), label };
}

/** A text without what editors and progress change in it: ticks, case, spaces and emphasis. */
export function wordsOf(text: string): string {
  return text
    .normalize("NFC")
    .toLowerCase()
    .replace(/^[ \t]*(?:[-*+]|\d+[.)])[ \t]*(?:\[.?\](?!\())?/gm, "")
    .replace(/[\s*_`~\\.,;:!?"'‘’“”–—-]/g, "");
}

/** What an entry is called in a message. */
export function called({ label, title }: Pick<Entry, "label" | "title">): string {
  return `${label} "${oneLine(title, 60)}"`.trim();
}
