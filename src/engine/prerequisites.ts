// Whether the base still holds the work that open tasks depend on.

import path from "node:path";
import type { Board } from "../board/board.ts";
import { type Dependencies, readDependencies } from "../board/dependencies.ts";
import type { TaskRecord } from "../board/record.ts";
import { judgeStandings, type Lost, type Standing } from "../board/standing.ts";
import { CLOSED, isIn } from "../board/state.ts";
import type { Task } from "../board/task.ts";
import { readCached, writeCached } from "../system/cache.ts";
import { git } from "../system/git.ts";
import type { Branch, Branches } from "../system/refs.ts";
import type { Repository } from "../system/repository.ts";
import { hash } from "../system/text.ts";
import type { Project } from "./engine.ts";
import { policyOf } from "./feature.ts";

export interface JudgedBoard extends Dependencies {
  standings: ReadonlyMap<Task, Standing>;
}

interface Need {
  dependent: Task;
  record: TaskRecord;
  /** Undefined: its file has been cleared away. */
  task: Task | undefined;
}

const hasRecord = ({ record }: Task): boolean => record !== undefined;

function mergedPrerequisites({ tasks, clearedAway }: Board, { prerequisites }: Dependencies): Need[] {
  const byKey = new Map(tasks.filter(hasRecord).map((task) => [task.record?.key, task]));
  // Most of a large board waits for tasks that have never been worked on.
  const mayNeedWork = (task: Task): boolean => {
    const { dependsOn } = task.content;
    if (task.record) return !task.record.merged && (task.record.verdict !== undefined || dependsOn.length > 0);
    const found = prerequisites.get(task) ?? [];
    return found.length < dependsOn.length || found.some(hasRecord);
  };
  return tasks.filter(mayNeedWork).flatMap((dependent) => {
    if (isIn(dependent, ...CLOSED)) return [];
    const { record: own, content } = dependent;
    const found = prerequisites.get(dependent) ?? [];
    const names = found.length < content.dependsOn.length ? content.dependsOn : [];
    const records = [
      ...found.map(({ record }) => record),
      ...names.map((name) => clearedAway(name.replace(/^\[\[|\]\]$|\.md$/g, ""))),
      ...(own?.verdict?.builtOn ?? []).map(({ key }) => byKey.get(key)?.record ?? clearedAway(key)),
    ];
    return records.flatMap((record) =>
      record?.merged || record?.mergedTrees ? { dependent, record, task: byKey.get(record.key) } : [],
    );
  });
}

/** Of work that was merged and then sent back for more, the record keeps only the tree. */
async function commitWith({ root }: Repository, key: string, tree: string): Promise<string | undefined> {
  const listed = await git(root, ["for-each-ref", "--format=%(tree) %(objectname)", `refs/foldloop/work/${key}`]);
  const lines = listed.split("\n").map((line) => line.split(" "));
  return lines.find(([own]) => own === tree)?.[1];
}

/** The merged work that open tasks depend on, and that has left the base. */
async function findLost(project: Project, needs: readonly Need[], branches: Branches): Promise<Lost[]> {
  if (needs.length === 0) return [];
  const { repository } = project;
  const { baseOf } = await import("./base.ts");
  const { changeOf, hasLeft } = await import("./approval/merge-status.ts");
  const file = path.join(repository.cacheDir, "prerequisites.json");
  const known = readCached<Record<string, boolean>>(file, "") ?? {};
  const answers: Record<string, boolean> = {};
  const bases = new Map<string | undefined, Branch>();
  const lost: Lost[] = [];
  for (const { dependent, record, task } of needs) {
    // The prerequisite's own policy says where its work was delivered.
    const owner = task ?? dependent;
    const named = policyOf(project, owner).base;
    const base = bases.get(named) ?? (await baseOf(project, owner, branches));
    bases.set(named, base);
    const ask = async (work: string, look: () => Promise<boolean>): Promise<boolean> => {
      const question = hash(base.commit, record.key, work);
      answers[question] ??= known[question] ?? (await look());
      return answers[question];
    };
    const { key, merged } = record;
    const found = { key, id: task?.id ?? record.id, base: base.name, dependent };
    if (merged && (await ask(merged, () => hasLeft(repository, base, changeOf(record), merged)))) lost.push(found);
    for (const tree of record.mergedTrees ?? []) {
      const isLost = await ask(tree, async () => {
        const commit = await commitWith(repository, key, tree);
        return commit !== undefined && hasLeft(repository, base, { base: `${commit}^`, commit });
      });
      if (isLost) lost.push({ ...found, tree });
    }
  }
  if (Object.keys(answers).some((question) => !(question in known))) writeCached(file, "", answers);
  return lost;
}

/** The board's dependencies and verdicts, as the branches stand now. */
export async function judgeBoard(project: Project, board: Board, branches: Branches): Promise<JudgedBoard> {
  const dependencies = readDependencies(board);
  const lost = await findLost(project, mergedPrerequisites(board, dependencies), branches);
  const faults = new Map(dependencies.faults);
  for (const { id, base, dependent, tree } of lost) {
    // Work that is being written again needs nothing from the person.
    if (tree !== undefined || faults.has(dependent)) continue;
    const next = `Put that back, move ${id} to 1-outstanding to have it written again, or edit depends_on.`;
    faults.set(dependent, `It depends on ${id}, whose work is no longer in ${base}. ${next}`);
  }
  return { ...dependencies, faults, standings: judgeStandings({ ...board, ...dependencies }, branches, lost) };
}
