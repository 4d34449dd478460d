import type { Branches } from "../system/refs.ts";
import type { Board } from "./board.ts";
import type { Dependencies } from "./dependencies.ts";
import type { BuiltOn, VerdictRecord } from "./run.ts";
import { HANDED_OVER, isIn } from "./state.ts";
import { briefOf, type Task } from "./task.ts";

export interface Standing {
  /** The task's verdict, if it still stands. */
  verdict?: VerdictRecord;
  /** Why the one that it had does not. */
  lapsed?: string;
  /** Prerequisites that are not met yet. */
  unmet: Task[];
  /** The work of its prerequisites that the base does not hold yet, each after its own prerequisites. */
  builtOn: BuiltOn[];
}

/** A prerequisite's work that was merged, and that the base no longer holds. */
export interface Lost {
  key: string;
  id: string;
  base: string;
  dependent: Task;
  /** One of its `mergedTrees`. Undefined: the work that it is complete with. */
  tree?: string;
}

/** The standing of a task with no record and no prerequisite. `judgeStandings` leaves such tasks out. */
export const PLAIN: Standing = { unmet: [], builtOn: [] };

/** What a task in 6 or with a standing verdict gives to those that depend on it. */
function contribution({ id, folder, record }: Task, standing: Standing, branches: Branches): BuiltOn[] {
  if (!record || record.merged) return [];
  const branch = branches.get(record.branch?.name ?? "");
  const work = record.verdict ?? (branch && record.branch?.base ? { ...branch, base: record.branch.base } : undefined);
  return work
    ? [
        ...standing.builtOn,
        {
          id,
          key: record.key,
          commit: work.commit,
          tree: work.tree,
          base: work.base,
          isComplete: folder === "6-complete",
        },
      ]
    : [];
}

/** Which verdicts stand and which prerequisites are met. */
export function judgeStandings(
  { order, prerequisites, clearedAway }: Dependencies & Pick<Board, "clearedAway">,
  branches: Branches,
  lost: readonly Lost[],
): Map<Task, Standing> {
  const standings = new Map<Task, Standing>();
  const byKey = new Map(order.filter(({ record }) => record).map((task) => [task.record?.key, task]));
  const isLost = (key: string | undefined, tree?: string): boolean =>
    lost.some((work) => work.key === key && work.tree === tree);
  const treesInBase = (task: Task | undefined): string[] =>
    (task?.record?.mergedTrees ?? []).filter((tree) => !isLost(task?.record?.key, tree));
  const isMet = (task: Task): boolean =>
    (isIn(task, "complete") || (standings.get(task)?.verdict !== undefined && isIn(task, ...HANDED_OVER))) &&
    !task.held &&
    !isLost(task.record?.key);

  const whyLapsed = (task: Task, verdict: VerdictRecord, standing: Standing): string | undefined => {
    const name = task.record?.branch?.name ?? "";
    const branch = branches.get(name);
    if (!branch) return `its branch ${name} is gone`;
    if (branch.tree !== verdict.tree && branch.tree !== verdict.carried?.tree) return `${name} has changed since`;
    if (briefOf(task).hash !== verdict.brief) return "its brief has changed since";
    const gone = lost.find(({ dependent, tree }) => dependent === task && tree === undefined);
    if (gone) return `the work of its prerequisite ${gone.id} is no longer in ${gone.base}`;
    for (const { id, key, tree } of verdict.builtOn) {
      const prerequisite = byKey.get(key);
      if (treesInBase(prerequisite).includes(tree)) continue;
      if (!prerequisite && clearedAway(key)?.verdict?.tree === tree) continue;
      if (!prerequisite) return `its prerequisite ${id} is missing`;
      if (isIn(prerequisite, "abandoned") || (!isMet(prerequisite) && standings.has(prerequisite)))
        return `its prerequisite ${prerequisite.id} has been withdrawn or has changed`;
      if (prerequisite.record?.verdict?.tree !== tree && !standing.builtOn.some((work) => work.tree === tree)) {
        return `its prerequisite ${prerequisite.id} has changed since`;
      }
    }
    const added =
      standing.unmet[0] ?? standing.builtOn.find(({ key }) => !verdict.builtOn.some((old) => old.key === key));
    return added && `it was not built on its prerequisite ${added.id} as that now stands`;
  };

  // Finished work stands on what the base holds of a prerequisite, whatever is being added to that one since.
  const isInBase = (task: Task, other: Task): boolean => {
    if (!other.record?.mergedTrees || !isIn(task, ...HANDED_OVER)) return false;
    const built = task.record?.verdict?.builtOn.find(({ key }) => key === other.record?.key);
    return treesInBase(other).some((tree) => !built || built.tree === tree);
  };

  const isUntouched = (task: Task): boolean => !task.record && !isIn(task, "complete");

  const standingOn = (task: Task, needs: Task[]): Standing => {
    // Most of a large board waits for tasks that have never been worked on.
    if (needs.every(isUntouched)) return { unmet: needs, builtOn: PLAIN.builtOn };
    const unmet: Task[] = [];
    const inherited: BuiltOn[] = [];
    for (const other of needs) {
      if (isInBase(task, other)) continue;
      const theirs = standings.get(other);
      if (!isMet(other)) unmet.push(other);
      else if (theirs) inherited.push(...contribution(other, theirs, branches));
    }
    const builtOn = inherited.length > 1 ? [...new Map(inherited.map((work) => [work.key, work])).values()] : inherited;
    return { unmet, builtOn };
  };

  for (const task of order) {
    const needs = prerequisites.get(task);
    if (!task.record && !needs) continue;
    const standing = standingOn(task, needs ?? []);
    const verdict = task.record?.verdict;
    if (verdict && !isIn(task, "queued", "writing", "abandoned")) {
      const isHistory = isIn(task, "merged", "complete") && task.record?.merged !== undefined;
      standing.lapsed = isHistory ? undefined : whyLapsed(task, verdict, standing);
      if (!standing.lapsed) standing.verdict = verdict;
    }
    standings.set(task, standing);
  }
  return standings;
}
