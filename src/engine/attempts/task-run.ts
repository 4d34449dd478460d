import { randomBytes } from "node:crypto";
import type { TaskRecord } from "../../board/record.ts";
import type { BuiltOn, TaskBase, TaskRun, Work } from "../../board/run.ts";
import { briefOf, newFeedback, type RecordedTask } from "../../board/task.ts";
import { isAncestor, makeCommit, parentsOf, transplant, treeOf } from "../../system/commits.ts";
import { forkPoint } from "../../system/dropped.ts";
import { git } from "../../system/git.ts";
import { type Branch, keepCommit, resolveCommit } from "../../system/refs.ts";
import type { Repository } from "../../system/repository.ts";
import { short } from "../../system/text.ts";
import { unjudged } from "../next-step.ts";

/** What a task stands on at this moment. */
export interface CurrentRefs {
  base: Branch;
  /** The task's own branch, if it has one. */
  branch: Branch | undefined;
  builtOn: BuiltOn[];
}

/** There is no commit that the task could be built on, or measured against. */
export class NoTaskBase extends Error {}

/** Every commit that a record names is kept under a ref, so that git's garbage collection cannot take it. */
export async function keepWork(repository: Repository, key: string, commit: string): Promise<string> {
  await keepCommit(repository, `work/${key}/${short(commit)}`, commit);
  return commit;
}

/** The base branch, with the work of each unmerged prerequisite on top. */
async function stack(repository: Repository, base: Branch, builtOn: readonly BuiltOn[]): Promise<string> {
  let commit = base.commit;
  for (const work of builtOn) {
    // A prerequisite that was finished long ago may have been pruned.
    if (!(await resolveCommit(repository, work.commit)) || (await isAncestor(repository, work.commit, commit)))
      continue;
    if (commit === work.base) {
      commit = work.commit;
      continue;
    }
    const { tree, conflicts } = await transplant(repository, work.base, work.commit, commit);
    // The person has finished it another way, and the base has their version.
    if (conflicts.length > 0 && work.isComplete) continue;
    if (conflicts.length > 0) {
      const cause = `Its prerequisite ${work.id} conflicts with ${base.name} or another prerequisite, in ${conflicts.join(", ")}.`;
      throw new NoTaskBase(`${cause} Approve its prerequisites first, then move it to 1-outstanding.`);
    }
    const message = `Merge the prerequisite ${work.id}`;
    commit = await makeCommit(repository, { tree, parents: [commit, work.commit], message });
  }
  return commit;
}

async function newTaskBase(repository: Repository, key: string, { base, builtOn }: CurrentRefs): Promise<TaskBase> {
  const commit = await stack(repository, base, builtOn);
  return { base: commit === base.commit ? commit : await keepWork(repository, key, commit), builtOn };
}

/** Whether a footing is this branch with its prerequisites, and holds nothing else, such as a commit that was reset away. */
export async function standsOn(repository: Repository, { base, builtOn }: TaskBase, branch: Branch): Promise<boolean> {
  if (base === branch.commit) return true;
  if (builtOn.length === 0 || !(await isAncestor(repository, branch.commit, base))) return false;
  try {
    return (await treeOf(repository, await stack(repository, branch, builtOn))) === (await treeOf(repository, base));
  } catch (error) {
    if (error instanceof NoTaskBase) return false;
    throw error;
  }
}

/** Commits that are known to be the task's own work. */
export function ownCommits({ published, ruling, pulls = [] }: TaskRecord): string[] {
  const pushed = pulls.flatMap(({ pushed }) => (pushed ? [pushed.commit, pushed.source] : []));
  return [...published, ...pushed, ...(ruling ? [ruling.commit] : [])];
}

export function isStale({ builtOn }: TaskBase, current: BuiltOn[]): boolean {
  const names = (works: BuiltOn[]): string =>
    works
      .map(({ key, tree }) => key + tree)
      .sort()
      .join();
  return names(builtOn) !== names(current);
}

/** What a branch's change is to be measured against. The person may have rebased it, or merged the base into it. */
export async function baseOfBranch(
  repository: Repository,
  record: TaskRecord,
  tip: string,
  base: Branch,
): Promise<TaskBase> {
  const fork = await forkPoint(repository, base, tip, [tip, ...ownCommits(record)]);
  if (!fork) throw new NoTaskBase(`Its branch shares no history with ${base.name}.`);
  const known = record.branch;
  const holds =
    known?.base && (await isAncestor(repository, known.base, tip)) && (await isAncestor(repository, fork, known.base));
  return holds ? { base: known.base, builtOn: known.builtOn } : { base: fork, builtOn: [] };
}

async function hasPersonsCommits(
  repository: Repository,
  record: TaskRecord,
  { base, branch }: CurrentRefs,
): Promise<boolean> {
  if (!branch) return false;
  const known = [
    base.commit,
    record.branch?.base,
    ...(record.branch?.builtOn ?? []).map(({ commit }) => commit),
  ].filter(Boolean);
  const listed = await git(repository.root, [
    "rev-list",
    "--ignore-missing",
    branch.commit,
    ...known.map((commit) => `^${commit}`),
  ]);
  return listed.split("\n").some((commit) => commit && !record.published.includes(commit));
}

export function messageOf(repository: Repository, commit: string): Promise<string> {
  return git(repository.root, ["log", "-1", "--no-show-signature", "--format=%B", commit, "--"]).then((text) =>
    text.trim(),
  );
}

/** A commit that was not written in this go, as work. */
export function asWork(task: RecordedTask, commit: string, tree: string, message: string): Work {
  return { commit, tree, message, brief: briefOf(task).hash, summary: "", declined: [] };
}

function blankProgress(
  { record }: RecordedTask,
  taskBase: TaskBase,
  baseTree: string,
  branch: Branch | undefined,
): TaskRun {
  const previous = record.progress;
  return {
    ...taskBase,
    id: randomBytes(4).toString("hex"),
    mode: "write",
    start: taskBase.base,
    startTree: baseTree,
    baseTree,
    parents: [taskBase.base],
    branchTip: branch?.commit,
    strikes: [],
    earlier:
      previous?.outcome === "refused"
        ? previous.strikes.map(({ summary, details, hypothesis }) => ({ summary, details, hypothesis }))
        : [],
    repairs: 0,
    askedForTest: false,
    writes: 0,
    // A claim that the app has failed is tried again first, or a move would wipe the slate.
    spec: previous?.spec?.refuted ? previous.spec : undefined,
    reviews: [],
  };
}

/** A go that starts from the branch as it stands. */
export async function beginOnBranch(
  repository: Repository,
  task: RecordedTask,
  base: Branch,
  branch: Branch,
): Promise<TaskRun> {
  const taskBase = await baseOfBranch(repository, task.record, branch.commit, base);
  const isOwn = task.record.published.includes(branch.commit);
  return {
    ...blankProgress(task, taskBase, await treeOf(repository, taskBase.base), branch),
    start: branch.commit,
    startTree: branch.tree,
    // The loop amends its own commit, and adds one above the person's.
    parents: isOwn ? await parentsOf(repository, branch.commit) : [branch.commit],
    message: isOwn ? await messageOf(repository, branch.commit) : undefined,
    probe: task.record.progress?.work?.probe ?? task.record.progress?.probe,
    findings: task.record.progress?.findings,
  };
}

/** A go for the writer: rework on the branch if there is new feedback or the person has committed there, else afresh. */
export async function beginWriting(repository: Repository, task: RecordedTask, refs: CurrentRefs): Promise<TaskRun> {
  const { base, branch } = refs;
  if (branch && (newFeedback(task).length > 0 || (await hasPersonsCommits(repository, task.record, refs)))) {
    const onBranch = await beginOnBranch(repository, task, base, branch);
    if (onBranch.base === base.commit || refs.builtOn.length + onBranch.builtOn.length > 0) return onBranch;
    // The writer must not build on code that the person has taken out.
    if (!(await isAncestor(repository, onBranch.base, base.commit)))
      return rebase(repository, task, onBranch, refs, `${base.name} was rewritten, and the earlier work was rebased.`);
    // Work that cannot merge would only come back again at its approval.
    const { conflicts } = await transplant(repository, onBranch.base, branch.commit, base.commit);
    if (conflicts.length === 0) return onBranch;
    return rebase(repository, task, onBranch, refs, `${base.name} has moved, and the earlier work conflicts with it.`);
  }
  const taskBase = await newTaskBase(repository, task.record.key, refs);
  return blankProgress(
    task,
    taskBase,
    taskBase.base === base.commit ? base.tree : await treeOf(repository, taskBase.base),
    branch,
  );
}

/** A go with no writer, which keeps the results that were recorded for this very tree and base. */
export async function beginGates(
  repository: Repository,
  task: RecordedTask,
  base: Branch,
  branch: Branch,
): Promise<TaskRun> {
  const progress = await beginOnBranch(repository, task, base, branch);
  if (branch.tree === progress.baseTree)
    throw new NoTaskBase(`Its branch ${branch.name} holds no change that ${base.name} lacks.`);
  await keepWork(repository, task.record.key, branch.commit);
  const previous = task.record.progress;
  const isSame = previous?.work?.tree === branch.tree && previous.baseTree === progress.baseTree;
  const message = previous?.work?.message ?? (await messageOf(repository, branch.commit));
  const work = { ...asWork(task, branch.commit, branch.tree, message), probe: progress.probe };
  if (!isSame) return { ...progress, mode: "gates", work };
  const { summary = "", untestable, leftOut } = previous.work ?? {};
  return {
    ...progress,
    mode: "gates",
    work: { ...work, summary, untestable, leftOut },
    measured: previous.measured,
    reviews: previous.reviews,
  };
}

interface Carry {
  /** The change to carry is from `from` to the go's latest commit. */
  from: string;
  onto: string;
  parents: string[];
  why: string;
}

/** Moves a go's work onto other ground. It must pass every gate again, and conflicts are the writer's to resolve. */
export async function carry(
  repository: Repository,
  key: string,
  progress: TaskRun,
  { from, onto, parents, why }: Carry,
): Promise<TaskRun> {
  const { work } = progress;
  const { tree, conflicts } = await transplant(repository, from, work?.commit ?? progress.start, onto);
  const message = work?.message ?? progress.message;
  const commit = await keepWork(
    repository,
    key,
    await makeCommit(repository, { tree, parents, message: message ?? "Rebase" }),
  );
  const stillMarked = work ? [] : (progress.rebased?.conflicts ?? []);
  return {
    ...progress,
    start: commit,
    startTree: tree,
    parents,
    message,
    rebased: { why, conflicts: [...new Set([...stillMarked, ...conflicts])] },
    work: work && conflicts.length === 0 ? { ...work, commit, tree, declined: [] } : undefined,
    ...unjudged(),
  };
}

/** Carries a go onto the base and the prerequisites as they stand now. */
export async function rebase(
  repository: Repository,
  task: RecordedTask,
  progress: TaskRun,
  refs: CurrentRefs,
  why: string,
): Promise<TaskRun> {
  const { key } = task.record;
  const taskBase = await newTaskBase(repository, key, refs);
  // The person's commits cannot be rewritten, so the new ground is merged into them.
  const theirs =
    refs.branch && (await hasPersonsCommits(repository, task.record, refs))
      ? [progress.branchTip ?? refs.branch.commit]
      : [];
  const carried = await carry(repository, key, progress, {
    from: progress.base,
    onto: taskBase.base,
    parents: [...theirs, taskBase.base],
    why,
  });
  return { ...carried, ...taskBase, baseTree: await treeOf(repository, taskBase.base) };
}
