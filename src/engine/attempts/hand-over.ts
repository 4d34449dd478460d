import { fingerprint, readBrief } from "../../board/content.ts";
import { type FileEdit, type TaskRecord, totalSpend } from "../../board/record.ts";
import type { TaskRun, Work } from "../../board/run.ts";
import type { RecordedTask } from "../../board/task.ts";
import { NO_PROBE } from "../../deliveries/ship/probe.ts";
import { verdictOf } from "../../ladder/verdict.ts";
import { isAncestor, PLAIN_DIFF } from "../../system/commits.ts";
import { git } from "../../system/git.ts";
import { takingTurns } from "../../system/lock.ts";
import { type Branch, listBranches } from "../../system/refs.ts";
import { clip, plural } from "../../system/text.ts";
import { type Engine, update } from "../engine.ts";
import { describeFinding, type Now, standingCheck, unjudged, unrepairedFindings } from "../next-step.ts";
import { NO_CHECK, type ReceiptFacts, writeReceipt } from "../receipt.ts";
import { ownBranch, publish } from "./branch.ts";
import { carry, keepWork } from "./task-run.ts";

export type Finished = Omit<ReceiptFacts, "id" | "verdict" | "size" | "spend">;

/** The record's and the file's part in giving a verdict, for `update`. */
export async function ruleOn(
  { repository }: Engine,
  task: RecordedTask,
  finished: Finished,
): Promise<(record: TaskRecord) => FileEdit> {
  const { base, builtOn, branch, work, provedBy, reservations, shots } = finished;
  const proved = provedBy !== undefined;
  const size = (
    await git(repository.root, ["diff-tree", "-r", "--shortstat", ...PLAIN_DIFF, base, work.commit])
  ).trim();
  const verdict = verdictOf(proved, reservations);
  const more = reservations.length > 1 ? ` (and ${reservations.length - 1} more)` : "";
  const doubt = reservations[0] ? clip(reservations[0], 300) + more : proved ? undefined : "No test shows the change.";
  return (record) => {
    const receipt = writeReceipt({ ...finished, id: task.id, verdict, size, spend: totalSpend(record.spend) });
    record.ruling = {
      verdict,
      commit: work.commit,
      tree: work.tree,
      base,
      builtOn,
      // The file may hold the same lines from a record that was lost, and from now on they are the loop's.
      brief: readBrief(task.content, [...record.ownLines, ...receipt.split("\n").map(fingerprint)]).hash,
      doubt,
      reservations: reservations.slice(0, 40),
      shots,
      probe: work.probe,
      receipt,
    };
    record.branch = { ...record.branch, name: branch, base, builtOn };
    record.handledFeedback = task.content.feedback.map(fingerprint);
    record.blocked = undefined;
    Object.assign(record, { merged: undefined, rollout: undefined, live: undefined, isHeldBack: undefined });
    if (record.progress) Object.assign(record.progress, { outcome: "handed-over", branchTip: work.commit });
    return { receipt, move: { from: task.folder, to: "4-ready" } };
  };
}

/** The person has committed to the branch while the writer worked, so the work goes on top of theirs. */
async function yieldToPerson(
  { repository }: Engine,
  key: string,
  progress: TaskRun,
  work: Work,
  branch: Branch,
): Promise<TaskRun> {
  const { commit, tree } = branch;
  if (await isAncestor(repository, work.commit, commit)) {
    await keepWork(repository, key, commit);
    return {
      ...progress,
      branchTip: commit,
      parents: [commit],
      work: { ...work, commit, tree },
      ...unjudged(),
    };
  }
  const parents = (await isAncestor(repository, progress.base, commit)) ? [commit] : [commit, progress.base];
  const why = "The person has committed to this task's branch meanwhile, and the work now stands on their commits.";
  return {
    ...(await carry(repository, key, progress, {
      from: progress.branchTip ?? progress.base,
      onto: commit,
      parents,
      why,
    })),
    branchTip: commit,
  };
}

/** Two tasks that are written side by side may want one name for their branches. */
const inTurn = takingTurns();
const putOnBranch: typeof putOnBranchNow = (...given) => inTurn(() => putOnBranchNow(...given));

/** The name of the branch that now holds the work. Otherwise the go has taken in the person's commits, or waits for them. */
async function putOnBranchNow(
  engine: Engine,
  task: RecordedTask,
  progress: TaskRun,
  work: Work,
): Promise<{ name: string } | "changed" | "waiting"> {
  const { key } = task.record;
  const branches = await listBranches(engine.repository);
  const branch = ownBranch(task, branches);
  if (branch && branch.commit !== work.commit) {
    if (branch.commit !== progress.branchTip) {
      const next = progress.mode === "gates" ? undefined : await yieldToPerson(engine, key, progress, work, branch);
      update(engine, key, (record) => {
        if (record.progress?.id === progress.id) record.progress = next;
      });
      return "changed";
    }
    if (branch.checkout) return "waiting";
  }
  return { name: await publish(engine, task, branches, work.commit, progress) };
}

/** Puts reviewed work on its branch, and the task in 2 to wait for its UI check. False: it must wait for the person. */
export async function queueForCheck(
  engine: Engine,
  task: RecordedTask,
  progress: TaskRun,
  work: Work,
): Promise<boolean> {
  const branch = await putOnBranch(engine, task, progress, work);
  if (typeof branch === "string") return branch === "changed";
  update(engine, task.record.key, (record) => {
    if (record.progress?.id !== progress.id) return undefined;
    Object.assign(record.progress, { branched: true, branchTip: work.commit });
    record.branch = { ...record.branch, name: branch.name, base: progress.base, builtOn: progress.builtOn };
    return { move: { from: task.folder, to: "2-branched" } };
  });
  return true;
}

/** Puts work that passed every gate on its branch, and the task in 4. False: it must wait for the person. */
export async function handOver(
  engine: Engine,
  task: RecordedTask,
  progress: TaskRun,
  work: Work,
  now: Now,
): Promise<boolean> {
  const branch = await putOnBranch(engine, task, progress, work);
  if (typeof branch === "string") return branch === "changed";

  const reviews = progress.reviews.map(
    ({ by, findings }) =>
      `Review by ${by}: ${findings.length > 0 ? plural(findings.length, "finding") : "no findings"}.`,
  );
  const unrepaired = unrepairedFindings(progress, now).map(
    (finding) =>
      `${finding.severity === "judgement" ? "The reviewer's doubt" : "Not corrected"}: ${describeFinding(finding)}`,
  );
  const { proved = false, sentences = [], reservations = [] } = progress.measured ?? {};
  const checked = standingCheck(progress, now);
  // With no test rung, nothing says that the rest still works, so pictures alone do not make it proved.
  const isShown = checked?.proved === true && engine.settings.verify.some(({ tests }) => tests);
  const unseen =
    progress.mode === "write" && work.brief !== now.brief
      ? ["The task's text changed during run after run of the writer, so only the reviewer has read its last form."]
      : [];
  const rule = await ruleOn(engine, task, {
    base: progress.base,
    builtOn: progress.builtOn,
    branch: branch.name,
    work,
    provedBy: proved ? "test" : isShown ? "check" : undefined,
    measured: [...sentences, ...reviews, ...(checked?.sentences ?? [])],
    reservations: [...reservations, ...new Set(unrepaired), ...(checked?.reservations ?? []), ...unseen],
    notShown: [
      ...(checked?.notShown ?? [NO_CHECK]),
      ...(engine.settings.delivery === "ship" && !work.probe ? [NO_PROBE] : []),
    ],
    shots: checked?.shots ?? [],
  });
  update(engine, task.record.key, (record) => (record.progress?.id === progress.id ? rule(record) : undefined));
  return true;
}
