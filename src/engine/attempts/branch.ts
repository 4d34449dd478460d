import { recordsWhere } from "../../board/identity.ts";
import type { TaskBase } from "../../board/run.ts";
import type { RecordedTask } from "../../board/task.ts";
import { type Branch, type Branches, listBranchNames, swapBranch } from "../../system/refs.ts";
import { slug } from "../../system/text.ts";
import { type Engine, update } from "../engine.ts";

/** Names that none of `used` has. Git cannot make `loop/x` beside a branch called `loop`, or beside `loop/x/y`. */
export function* branchNames(id: string, used: readonly string[]): Generator<string, never> {
  const taken = used.map((name) => name.toLowerCase());
  const stem = `loop${taken.includes("loop") ? "-" : "/"}${slug(id)}`;
  for (let nth = 1; ; nth++) {
    const name = nth === 1 ? stem : `${stem}-${nth}`;
    if (!taken.some((other) => other === name || other.startsWith(`${name}/`))) yield name;
  }
}

/** The task's branch, if it exists and is the loop's to move. */
export function ownBranch({ record }: RecordedTask, branches: Branches): Branch | undefined {
  return record.branch && !record.branch.borrowed ? branches.get(record.branch.name) : undefined;
}

/**
 * Points the task's branch at a commit, by compare-and-swap from where `branches` has it, and gives its name. The caller
 * has made sure that this drops no commit of the person's, and that they do not have it checked out.
 */
export async function publish(
  engine: Engine,
  task: RecordedTask,
  branches: Branches,
  commit: string,
  { base, builtOn }: TaskBase,
): Promise<string> {
  const known = task.record.branch;
  if (known && branches.get(known.name)?.commit === commit) return known.name;
  const name = known && !known.borrowed ? known.name : await freeName(engine, task);
  // The intent first: after a crash, the branch must be known as the loop's own.
  update(engine, task.record.key, (record) => {
    if (record.branch?.name !== name) record.branch = { name, base, builtOn };
    record.published = [...new Set([...record.published, commit])];
  });
  await swapBranch(engine.repository, name, branches.get(name)?.commit, commit);
  return name;
}

async function freeName({ repository, place }: Engine, { id, record }: RecordedTask): Promise<string> {
  // Another task keeps its branch's name even while that branch is deleted.
  const stem = slug(id);
  const alike = recordsWhere(place.stateDir, ({ branch }) => branch?.name.toLowerCase().includes(stem) === true);
  const others = alike.flatMap(({ key, branch }) => (key !== record.key && branch ? branch.name : []));
  const pushed = (record.pulls ?? []).map(({ branch }) => branch);
  return branchNames(id, [...(await listBranchNames(repository)), ...others, ...pushed]).next().value;
}
