import type { ImportedTask } from "./imported.ts";
import type { EntryDependency, SkippedEntry, SourceEntry } from "./source.ts";

/** The dependencies that close a cycle. Stated ones are added first, so that an inferred one is blamed if possible. */
export function cyclicDependencies(entries: readonly SourceEntry[]): Set<EntryDependency> {
  // Finished work waits for nothing.
  const links = entries.flatMap(({ id, state, needs }) =>
    state === "done" ? [] : needs.map((need) => ({ id, need })),
  );
  links.sort((one, other) => Number(one.need.isInferred ?? false) - Number(other.need.isInferred ?? false));
  const waitsFor = new Map(entries.map(({ id }) => [id, new Set<string>()]));
  const awaited = new Set<string>();
  const reaches = (from: string, to: string): boolean => {
    const seen = new Set([from]);
    if (awaited.has(to)) for (const id of seen) for (const next of waitsFor.get(id) ?? []) seen.add(next);
    return seen.has(to);
  };
  const cyclic = new Set<EntryDependency>();
  for (const { id, need } of links) {
    if (reaches(need.id, id)) {
      cyclic.add(need);
    } else {
      waitsFor.get(id)?.add(need.id);
      awaited.add(need.id);
    }
  }
  return cyclic;
}

interface LinkContext {
  /** Old and new tasks, by their ids in the source. */
  tasks: ReadonlyMap<string, ImportedTask>;
  skipped: SkippedEntry[];
  cyclic: ReadonlySet<EntryDependency>;
}

/** A new task's prerequisites as task ids. One that can never be met becomes a question, which the person can settle. */
export function linkDependencies(
  entry: SourceEntry,
  { tasks, skipped, cyclic }: LinkContext,
): Record<"ids" | "questions" | "notes", string[]> {
  const [ids, questions, notes] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const need of entry.needs) {
    const task = tasks.get(need.id);
    if (!task || task.folder === "9-abandoned") {
      const why = skipped.find(({ id }) => id === need.id)?.why;
      const problem = task ? "was abandoned" : why ? `was skipped (${why})` : "is missing";
      const fact = `depends on ${need.label}, which ${problem}.`;
      if (entry.state !== "done") questions.add(`In its source this task ${fact} Can it be done without that?`);
      notes.add(
        entry.state === "done" ? `${fact} It is done, so nothing waits.` : `${fact} It asks you whether to go on.`,
      );
    } else if (cyclic.has(need) && (need.isInferred || need.id === entry.id)) {
      notes.add(`does not wait for ${task.id}, since that would make a cycle.`);
    } else {
      ids.add(task.id);
      if (cyclic.has(need)) notes.add(`is in a cycle with ${task.id}. Both wait until you edit a depends_on.`);
      else if (entry.state === "open" && task.folder === "8-paused")
        notes.add(`waits for ${task.id}, which is paused.`);
    }
  }
  return { ids: [...ids], questions: [...questions], notes: [...notes] };
}
