import { type Folder, isClosed } from "../../board/folders.ts";
import type { Keys } from "../../board/frontmatter.ts";
import { oneLine, slug } from "../../system/text.ts";
import { closingNeeds } from "./cycles.ts";
import type { Holdings, Imported } from "./imported.ts";
import { keyOf, matchImported } from "./match.ts";
import { called, type Entry, type Need, type Skipped, type Source, type State } from "./source.ts";
import { bodyOf, hashOf } from "./text.ts";

export interface NewTask {
  id: string;
  folder: Folder;
  title: string;
  /** What the source calls it. */
  label: string;
  /** Its `loop_source`. */
  key: string;
  keys: Keys;
  body: string;
}

export interface Plan {
  /** In the source's order. */
  tasks: NewTask[];
  /** How many entries were imported before. */
  present: number;
  skipped: Skipped[];
  notes: string[];
}

const FOLDER_OF: Record<State, Folder> = {
  open: "1-outstanding",
  done: "6-complete",
  held: "8-paused",
  dropped: "9-abandoned",
};
/** Half of what a task file may hold, which leaves room for the loop's own sections. */
const MAX_BODY_KB = 500;

/** Gives out ids that are free, each once. */
export function namer({ isTaken }: Holdings): (title: string) => string {
  const given = new Set<string>();
  return (title) => {
    const whole = slug(title);
    const cut = whole.length < 49 ? whole : whole.replace(/(?<=.{20})-[^-]*$/, "");
    // The board ignores a readme, and reads `depends_on: null` as none.
    const stem = cut.replace(/^(readme|null)$/, "$1-task");
    let id = stem;
    for (let nth = 2; given.has(id) || isTaken(id); nth++) id = `${stem}-${nth}`;
    given.add(id);
    return id;
  };
}

/** The entries that can be tasks, and the rest with their reasons. */
function sift(source: Source): { kept: Entry[]; skipped: Skipped[] } {
  const kept = new Map<string, Entry>();
  const skipped = [...source.skipped];
  const objection = (entry: Entry): string | undefined => {
    const twin = kept.get(entry.id);
    if (entry.state === "dropped") return entry.remark;
    if (twin) return `${called(twin)} has the same ${entry.label ? "id" : "title"}; give it one of its own`;
    if (Buffer.byteLength(bodyOf(source, entry, [])) > MAX_BODY_KB * 1024) return `its text is over ${MAX_BODY_KB} kB`;
    return undefined;
  };
  for (const entry of source.entries) {
    const why = objection(entry);
    if (why) skipped.push({ what: called(entry), why, id: entry.id });
    else kept.set(entry.id, entry);
  }
  return { kept: [...kept.values()], skipped };
}

/** What the person would want to know of an entry whose task is not touched again. */
function drift(entry: Entry, { id, folder, hash }: Imported): string | undefined {
  if (!isClosed(folder) && (entry.state === "done" || entry.state === "dropped"))
    return `${called(entry)} is ${entry.state} in the source. Its task ${id} stays in ${folder}.`;
  if (hash && hash !== hashOf(entry))
    return `${called(entry)} has changed in the source. Its task ${id} stays as it is.`;
  return undefined;
}

interface Surroundings {
  /** By the source's ids, old tasks and new. */
  tasks: ReadonlyMap<string, Imported>;
  skipped: Skipped[];
  closing: ReadonlySet<Need>;
}

/** A new task's prerequisites as task ids. One that can never be met becomes a question, which the person can settle. */
function link(
  entry: Entry,
  { tasks, skipped, closing }: Surroundings,
): Record<"ids" | "questions" | "notes", string[]> {
  const [ids, questions, notes] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const need of entry.needs) {
    const task = tasks.get(need.id);
    if (!task || task.folder === "9-abandoned") {
      const why = skipped.find(({ id }) => id === need.id)?.why;
      const fate = task ? "was abandoned" : why ? `was skipped (${why})` : "is missing";
      const fact = `depends on ${need.label}, which ${fate}.`;
      if (entry.state !== "done") questions.add(`In its source this task ${fact} Can it be done without that?`);
      notes.add(
        entry.state === "done" ? `${fact} It is done, so nothing waits.` : `${fact} It asks you whether to go on.`,
      );
    } else if (closing.has(need) && (need.isInferred || need.id === entry.id)) {
      notes.add(`does not wait for ${task.id}, since that would make a cycle.`);
    } else {
      ids.add(task.id);
      if (closing.has(need)) notes.add(`is in a cycle with ${task.id}. Both wait until you edit a depends_on.`);
      else if (entry.state === "open" && task.folder === "8-paused")
        notes.add(`waits for ${task.id}, which is paused.`);
    }
  }
  return { ids: [...ids], questions: [...questions], notes: [...notes] };
}

/** What importing a source adds to a board. The same source and board give the same plan. */
export function planImport(source: Source, holdings: Holdings, newId: (title: string) => string): Plan {
  const old = matchImported(source, holdings.imported);
  const { kept, skipped } = sift(source);
  const fresh = kept
    .filter(({ id }) => !old.has(id))
    .map((entry) => ({ entry, task: { id: newId(entry.title), folder: FOLDER_OF[entry.state] } }));
  const tasks = new Map<string, Imported>([...old, ...fresh.map(({ entry, task }) => [entry.id, task] as const)]);
  const surroundings = { tasks, skipped, closing: closingNeeds(kept) };
  const plan: Plan = { tasks: [], present: kept.length - fresh.length, skipped, notes: [] };

  for (const { entry, task } of fresh) {
    const { ids, questions, notes } = link(entry, surroundings);
    if (entry.remark) plan.notes.push(`${task.id} is in ${task.folder}: ${entry.remark}.`);
    plan.notes.push(...notes.map((note) => `${task.id} ${note}`));
    const labels = (entry.labels ?? []).slice(0, 50).flatMap((label) => oneLine(label, 100) || []);
    plan.tasks.push({
      ...task,
      title: oneLine(entry.title, 200) || task.id,
      label: entry.label,
      key: keyOf(source, entry.id),
      keys: {
        priority: oneLine(entry.priority ?? "", 40) || undefined,
        depends_on: ids.length > 0 ? ids : undefined,
        labels: labels.length > 0 ? labels : undefined,
        loop_source: keyOf(source, entry.id),
        loop_source_hash: hashOf(entry),
      },
      body: bodyOf(source, entry, questions),
    });
  }
  const speakers = new Map([...source.entries, ...kept].map((entry) => [entry.id, entry]));
  for (const entry of speakers.values()) {
    const task = old.get(entry.id);
    const note = task && drift(entry, task);
    if (task?.folder === "6-complete" && note && entry.state === "open") {
      const why = `it is open and has changed, but its task ${task.id} is complete. Add the new work with \`foldloop add\``;
      plan.skipped.push({ what: called(entry), why, id: entry.id });
      plan.present -= 1;
    } else if (note) plan.notes.push(note);
  }
  for (const [id, task] of old) {
    if (!speakers.has(id) && !isClosed(task.folder))
      plan.notes.push(`${task.id} is no longer in the source, or was reworded there. It stays in ${task.folder}.`);
  }
  if (fresh.some(({ entry }) => entry.state === "done"))
    plan.notes.push("What is in 6-complete is there on the source's word. No gate has seen it.");
  if (fresh.length > 0) plan.notes.push(...(source.notes ?? []));
  return plan;
}
