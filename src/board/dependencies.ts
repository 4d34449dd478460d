import path from "node:path";
import type { Board } from "./board.ts";
import { ancestorsOf, droppedParts, type Families, PARENT, progressOf, readFamilies, stoppedBy } from "./parts.ts";
import { idOf } from "./scan.ts";
import { CLOSED, isIn } from "./state.ts";
import type { Task } from "./task.ts";

export interface Dependencies extends Families {
  /** Every task, each after its prerequisites. */
  order: Task[];
  /** Of those that have any. A task that was split waits for its parts, and so do those that name it. */
  prerequisites: ReadonlyMap<Task, Task[]>;
  /** Of those that name a task with a record: the key that each such name stands for. */
  bindings: ReadonlyMap<Task, Record<string, string>>;
  /** What only the person can fix: a cycle, or a prerequisite that is missing or abandoned. */
  faults: ReadonlyMap<Task, string>;
}

const loosely = (id: string): string => id.normalize("NFC").toLowerCase().trim();

/** The id in `[[folder/id#heading|label]]`, or in a path. */
function linkedId(name: string): string {
  return idOf(
    path.posix.basename(
      name
        .replace(/^\[\[|\]\]$/g, "")
        .replace(/[|#].*/, "")
        .trim(),
    ),
  );
}

/** Finds a task by its id or a former one, its file name, or a wikilink to it. */
export function taskFinder(tasks: readonly Task[]): (name: string) => Task | undefined {
  const exact = new Map<string, Task>();
  for (const task of tasks) exact.set(task.id, task);
  let loose: Map<string, Task> | undefined;
  return (name) => {
    const found = exact.get(name) ?? exact.get(idOf(name)) ?? exact.get(linkedId(name));
    if (found) return found;
    loose ??= new Map([
      ...tasks.flatMap((task) =>
        [task.record?.id ?? [], task.record?.formerIds ?? []].flat().map((id) => [loosely(id), task] as const),
      ),
      ...tasks.map((task) => [loosely(task.id), task] as const),
    ]);
    return loose.get(loosely(idOf(name))) ?? loose.get(loosely(linkedId(name)));
  };
}

/** One value may hold several names: `a, b` or `[[a]] [[b]]`. */
function namesIn(value: string, isKnown: (name: string) => boolean): string[] {
  const links = value.includes("[[") && value.match(/\[\[[^[\]]+\]\]/g);
  if (links && links.length > 1) return links;
  if (isKnown(value)) return [value];
  const parts = value.split(/[,;]/).map((part) => part.trim());
  return parts.filter((part) => !/^(|-|none|n\/a)$/i.test(part));
}

/** It gives the tasks that name it neither a key to bind nor a fault. */
const isPlain = (task: Task | undefined): task is Task =>
  task !== undefined && !task.record && !isIn(task, "abandoned");

export function readDependencies(board: Board): Dependencies {
  const { tasks, unreadable, clearedAway } = board;
  const find = taskFinder(tasks);
  const isKnown = (name: string): boolean => find(name) !== undefined;
  const asOneName = (value: string): Task | undefined => (value.includes("[[") ? undefined : find(value));
  const faults = new Map<Task, string>();
  const prerequisites = new Map<Task, Task[]>();
  const bindings = new Map<Task, Record<string, string>>();
  const byKey = new Map(tasks.filter(({ record }) => record).map((task) => [task.record?.key, task]));
  const families = readFamilies(tasks, find);
  // The loop gave the parts their order, so it closes the gap: a dropped part stands for those that it came after.
  const pastDropped = (task: Task, name: string): string[] => {
    for (const parent of ancestorsOf(families, task)) {
      const dropped = droppedParts(board, find, parent).find(({ id }) => id === linkedId(name));
      const planned = parent.record?.split?.parts ?? [];
      if (dropped) return dropped.after.flatMap((at) => planned[at]?.id ?? []).flatMap((id) => pastDropped(task, id));
    }
    return [name];
  };
  for (const task of tasks) {
    // Finished work waits for nothing, and its prerequisites may have been cleared away since.
    const values = task.content.dependsOn;
    if (values.length === 0 || isIn(task, "complete")) continue;
    // Most of a large board has never been worked on, and names tasks that are there and have not been either.
    const named = task.record || unreadable.size > 0 || families.parents.has(task) ? undefined : values.map(asOneName);
    if (named?.every(isPlain)) {
      prerequisites.set(task, named.length > 1 ? [...new Set(named)] : named);
      continue;
    }
    const found: Task[] = [];
    const known = task.record?.prerequisites;
    const bound: [string, string][] = [];
    const names = values.flatMap((value) => namesIn(value, isKnown));
    for (const name of families.parents.has(task) ? names.flatMap((one) => pastDropped(task, one)) : names) {
      // A name goes on meaning the task that it meant, though another has taken it since.
      const key = known && Object.hasOwn(known, name) ? known[name] : undefined;
      const meant = key === undefined ? undefined : byKey.get(key);
      if (key !== undefined && !meant && clearedAway(key)) {
        bound.push([name, key]);
        continue;
      }
      const prerequisite = meant ?? find(name);
      const keyNow = prerequisite?.record?.key ?? key;
      if (keyNow !== undefined) bound.push([name, keyNow]);
      if (prerequisite && !found.includes(prerequisite)) found.push(prerequisite);
      if (prerequisite && isIn(prerequisite, "abandoned"))
        faults.set(task, `It depends on ${prerequisite.id}, which was abandoned. Edit its depends_on.`);
      else if (!meant && unreadable.size > 0 && unreadable.has(linkedId(name)))
        faults.set(task, `It depends on ${name}, which cannot be read.`);
      else if (!prerequisite && !clearedAway(linkedId(name)))
        faults.set(task, `It depends on ${name}, which is missing from the board. Edit its depends_on.`);
    }
    prerequisites.set(task, found);
    if (bound.length > 0) bindings.set(task, Object.fromEntries(bound));
  }
  for (const task of tasks.filter((one) => one.content.partOf !== undefined || families.parents.has(one))) {
    const { partOf } = task.content;
    const key = families.parents.get(task)?.record?.key;
    if (key) bindings.set(task, { ...bindings.get(task), [PARENT]: key, [partOf ?? PARENT]: key });
    if (partOf === undefined || isIn(task, ...CLOSED)) continue;
    const fault = faultOfPart(
      task,
      stoppedBy(families, task),
      Boolean(key ?? find(partOf) ?? clearedAway(linkedId(partOf))),
    );
    if (fault) faults.set(task, fault);
  }
  const needs =
    families.parts.size > 0 ? throughParts({ ...board, ...families }, prerequisites, faults) : prerequisites;
  return { ...families, order: sort(tasks, needs, faults), prerequisites: needs, bindings, faults };
}

function faultOfPart({ content }: Task, stopped: Task | undefined, hasParent: boolean): string | undefined {
  const next = "Move this part to 9-abandoned, or set its part_of to none to have it done anyway.";
  if (stopped && isIn(stopped, ...CLOSED)) return `It is part of ${stopped.id}, which is in ${stopped.folder}. ${next}`;
  const isOrphan = !hasParent && content.loopKeys.loop_part !== undefined && !/^none$/i.test(content.partOf ?? "");
  return isOrphan ? `It is part of ${content.partOf}, which is missing or cannot be read. ${next}` : undefined;
}

/** A parent has no code of its own, so its parts take its place as a prerequisite for as long as it only waits for them. */
function throughParts(
  board: Board & Families,
  named: ReadonlyMap<Task, Task[]>,
  faults: ReadonlyMap<Task, string>,
): Map<Task, Task[]> {
  const direct = (task: Task): Task[] => [...(named.get(task) ?? []), ...(board.parts.get(task) ?? [])];
  const standIns = (task: Task, seen: Set<Task>): Task[] => {
    if (!board.parts.has(task) || seen.has(task)) return [task];
    seen.add(task);
    const isComplete = isIn(task, "complete");
    const onlyWaits = isIn(task, "queued") && !task.held && !faults.has(task) && !progressOf(board, task).isPartial;
    const inner = direct(task).filter((other) => !isComplete || isIn(other, "complete"));
    const found = [...(onlyWaits ? [] : [task]), ...inner.flatMap((other) => standIns(other, seen))];
    seen.delete(task);
    return [...new Set(found)];
  };
  const waiting = [...named.keys(), ...board.parts.keys()].filter((task) => !isIn(task, "complete"));
  return new Map(
    waiting.map((task) => [task, [...new Set(direct(task).flatMap((other) => standIns(other, new Set([task]))))]]),
  );
}

/** Depth first, with a stack of its own: a chain of tasks may be longer than the call stack. */
function sort(tasks: readonly Task[], prerequisites: Map<Task, Task[]>, faults: Map<Task, string>): Task[] {
  const order: Task[] = [];
  const isPlaced = new Map<Task, boolean>();
  const trail: { task: Task; done: number }[] = [];
  const enter = (task: Task): void => {
    isPlaced.set(task, false);
    trail.push({ task, done: 0 });
  };
  const place = (task: Task): void => {
    isPlaced.set(task, true);
    order.push(task);
  };
  const wasPlaced = (task: Task): boolean => isPlaced.has(task);
  for (const root of tasks) {
    if (wasPlaced(root)) continue;
    // Most tasks come after their prerequisites already.
    if (prerequisites.get(root)?.every(wasPlaced) !== false) place(root);
    else enter(root);
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      const next = prerequisites.get(top.task)?.[top.done++];
      if (!next) {
        place(top.task);
        trail.pop();
      } else if (isPlaced.get(next) === false) {
        const cycle = trail.slice(trail.findIndex(({ task }) => task === next)).map(({ task }) => task);
        const names = [...cycle.slice(0, 10).map(({ id }) => id), ...(cycle.length > 10 ? ["…"] : []), next.id];
        for (const task of cycle)
          faults.set(task, `Its dependencies form a cycle: ${names.join(" → ")}. Edit one depends_on.`);
      } else if (!isPlaced.has(next)) {
        enter(next);
      }
    }
  }
  return order;
}
