import { fingerprint, readBrief } from "../../board/content.ts";
import { type FileEdit, type TaskRecord, totalSpend } from "../../board/record.ts";
import type { TaskBase, TaskRun, VerdictRecord, Work } from "../../board/run.ts";
import { briefOf, type RecordedTask } from "../../board/task.ts";
import { verdictOf } from "../../ladder/verdict.ts";
import { isAncestor, PLAIN_DIFF } from "../../system/commits.ts";
import { git } from "../../system/git.ts";
import { createQueue } from "../../system/queue.ts";
import { type Branch, type Branches, listBranches } from "../../system/refs.ts";
import { clip, hash, plural } from "../../system/text.ts";
import { type Engine, update, updateRun } from "../engine.ts";
import type { Evidence, Subject } from "../feature.ts";
import { policyOf } from "../feature.ts";
import { makeReceipt, receiptSection, shownReceipt } from "../receipt.ts";
import { ownBranch, publish } from "./branch.ts";
import { keepWork } from "./task-base.ts";
import { carry } from "./task-run.ts";

/** Names what the task asks for, apart from its Feedback. */
export function hashWithoutFeedback(task: RecordedTask): string {
  const { title, kind, feedback } = task.content;
  const lines = briefOf(task).text.split("\n");
  const skipped = new Set(["Feedback", ...feedback].map(fingerprint));
  const rest = lines.filter((line) => /[\p{L}\p{N}]/u.test(line) && !skipped.has(fingerprint(line)));
  return hash(title, kind, rest.join(" ").replace(/\s+/g, " "));
}

/** Records a verdict, and gives the edit that writes its receipt and moves the task to 4. Call it inside `update`. */
export function recordVerdict(
  record: TaskRecord,
  task: RecordedTask,
  verdict: VerdictRecord,
  isReply: boolean,
): FileEdit {
  const receipt = shownReceipt(record, verdict);
  // The file may hold the same lines from a record that was lost, and from now on they are the loop's.
  verdict.brief = readBrief(task.content, [...record.ownLines, ...receipt.split("\n").map(fingerprint)]).hash;
  record.verdict = verdict;
  record.handledFeedback = task.content.feedback.map(fingerprint);
  record.blocked = record.merged = undefined;
  // Work that was sent back and returns as it was must not ship before the person has read why.
  record.isHeldBack = isReply || undefined;
  const handedOver = { verdict, asked: hashWithoutFeedback(task) };
  if (record.run) Object.assign(record.run, { status: "handed-over", branchTip: verdict.commit, handedOver });
  return { receipt, move: { from: task.folder, to: "4-ready" } };
}

type Finished = TaskBase & Evidence & { branch: string; work: Work };

/** Returns a function for `update` that records the verdict, writes the receipt and moves the task to 4. */
export async function giveVerdict(
  engine: Engine,
  task: RecordedTask,
  finished: Finished,
): Promise<(record: TaskRecord) => FileEdit> {
  const { base, builtOn, branch, work, provedBy, unprovedAs, reservations, shots } = finished;
  const { commit, tree, fields } = work;
  const stat = await git(engine.repository.root, ["diff-tree", "-r", "--shortstat", ...PLAIN_DIFF, base, commit]);
  const facts = { ...finished, size: stat.trim(), fields: policyOf(engine, task).fields };
  const more = reservations.length > 1 ? ` (and ${reservations.length - 1} more)` : "";
  const name = verdictOf(provedBy !== undefined, reservations);
  const kept = name === "unproved" && unprovedAs === "kept";
  const lack = unprovedAs === "unpinned" ? "The tests were not seen to pin the change." : "No test shows the change.";
  const unproved = provedBy || kept || unprovedAs === "exempt" ? undefined : lack;
  return (record) => {
    const verdict: VerdictRecord = {
      name,
      ...(kept && { kept }),
      commit,
      tree,
      base,
      builtOn,
      brief: "",
      doubt: reservations[0] ? clip(reservations[0], 300) + more : unproved,
      reservations: reservations.slice(0, 40),
      shots,
      fields,
      receipt: makeReceipt({ ...facts, spend: totalSpend(record.spend) }),
    };
    record.branch = { ...record.branch, name: branch, base, builtOn };
    if (work.reply) verdict.receipt.splice(1, 0, receiptSection("The writer's reply:", [work.reply]));
    return recordVerdict(record, task, verdict, work.reply !== undefined);
  };
}

/** The person has committed to the branch while the writer worked, so the work goes on top of theirs. */
async function yieldToPerson(
  { repository }: Engine,
  key: string,
  run: TaskRun,
  work: Work,
  branch: Branch,
): Promise<TaskRun> {
  const { commit, tree } = branch;
  if (await isAncestor(repository, work.commit, commit)) {
    await keepWork(repository, key, commit);
    return {
      ...run,
      branchTip: commit,
      parents: [commit],
      work: { ...work, commit, tree },
      results: {},
      passed: undefined,
    };
  }
  const parents = (await isAncestor(repository, run.base, commit)) ? [commit] : [commit, run.base];
  const why = "The person has committed to this task's branch meanwhile, and the work now stands on their commits.";
  return {
    ...(await carry(repository, key, run, {
      from: run.branchTip ?? run.base,
      onto: commit,
      parents,
      why,
    })),
    branchTip: commit,
  };
}

/** Two tasks that are written side by side may want one name for their branches. */
const inTurn = createQueue();
const putOnBranch: typeof putOnBranchNow = (...given) => inTurn(() => putOnBranchNow(...given));

/** The name of the branch that now holds the work. Otherwise the run has taken in the person's commits, or waits for them. */
async function putOnBranchNow(
  engine: Engine,
  { task, run, work }: Subject,
): Promise<{ name: string } | "changed" | "waiting"> {
  const { key } = task.record;
  const known = task.record.branch;
  const branches: Branches = known ? await listBranches(engine.repository, [known.name]) : new Map();
  const branch = ownBranch(task, branches);
  if (branch && branch.commit !== work.commit) {
    if (branch.commit !== run.branchTip) {
      const next = run.mode === "gates" ? undefined : await yieldToPerson(engine, key, run, work, branch);
      update(engine, key, (record) => {
        if (record.run?.id === run.id) record.run = next;
      });
      return "changed";
    }
    if (branch.checkout) return "waiting";
  }
  return { name: await publish(engine, task, branches, work.commit, run) };
}

/** Puts the work on its branch, and the task in 2 to wait for a queued gate. False: it must wait for the person. */
export async function queueOnBranch(engine: Engine, subject: Subject): Promise<boolean> {
  const branch = await putOnBranch(engine, subject);
  if (typeof branch === "string") return branch === "changed";
  updateRun(engine, subject, (run, record) => {
    run.status = "queued";
    run.branchTip = subject.work.commit;
    record.branch = { ...record.branch, name: branch.name, base: run.base, builtOn: run.builtOn };
    return { move: { from: subject.task.folder, to: "2-branched" } };
  });
  return true;
}

const UNSEEN =
  "The task's text changed during run after run of the writer, so only the reviewer has read its last form.";

/** Puts work that passed every gate on its branch, and the task in 4. False: it must wait for the person. */
export async function handOver(engine: Engine, subject: Subject, evidence: Evidence): Promise<boolean> {
  const { task, run, work, brief } = subject;
  const branch = await putOnBranch(engine, subject);
  if (typeof branch === "string") return branch === "changed";
  const { base, builtOn, strikes } = run;
  const doubts = [work.setback, run.mode === "write" && work.brief !== brief && UNSEEN];
  const reservations = [...evidence.reservations, ...doubts.flatMap((doubt) => doubt || [])];
  const writer =
    strikes.length > 0 && work.by && `Written by ${work.by}, after ${plural(strikes.length, "failed attempt")}`;
  const measured = [...evidence.measured, ...(writer ? [writer] : [])];
  const finished = { ...evidence, measured, reservations, base, builtOn, branch: branch.name, work };
  const give = await giveVerdict(engine, task, finished);
  updateRun(engine, subject, (_, record) => give(record));
  return true;
}
