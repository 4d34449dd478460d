import { setTimeout as sleep } from "node:timers/promises";
import type { Finding, Measured, TaskBase, Work } from "../../board/run.ts";
import type { RecordedTask } from "../../board/task.ts";
import { salvageAll } from "../../jobs/unfinished.ts";
import { isAncestor, treeOf } from "../../system/commits.ts";
import { ExpectedError } from "../../system/errors.ts";
import { type Branches, listBranches, resolveCommit } from "../../system/refs.ts";
import { oneLine } from "../../system/text.ts";
import { baseOf } from "../base.ts";
import { type Engine, update } from "../engine.ts";
import { describeFinding } from "../next-step.ts";
import { commandFor, NO_CHECK } from "../receipt.ts";
import { ownBranch, publish } from "./branch.ts";
import { ruleOn } from "./hand-over.ts";
import { asWork, baseOfBranch, keepWork, messageOf } from "./task-run.ts";
import { unfinishedRef } from "./write.ts";

interface Latest extends TaskBase {
  branch: string;
  work: Work;
  measured?: Measured;
  /** From reviews of its earlier forms. */
  doubts?: Finding[];
  /** What a gate said against it. */
  refusal?: string;
}

/** The newest work that is not on the branch yet. */
async function unpublished(
  { repository }: Engine,
  task: RecordedTask,
  branches: Branches,
  withUnfinished: boolean,
): Promise<Omit<Latest, "branch"> | undefined> {
  const { progress, key } = task.record;
  if (!progress || progress.outcome === "handed-over") return undefined;
  const { base, builtOn } = progress;
  const cutOff = withUnfinished && (await resolveCommit(repository, `refs/foldloop/${unfinishedRef(key, progress)}`));
  const struck = progress.strikes.findLast(({ work }) => work);
  const latest = cutOff
    ? { work: asWork(task, cutOff, await treeOf(repository, cutOff), "Unfinished work") }
    : progress.work
      ? {
          work: progress.work,
          measured: progress.measured,
          refusal: (progress.measured?.refusal ?? progress.checked?.refusal)?.summary,
        }
      : struck?.work && { work: struck.work, measured: struck.measured, refusal: struck.summary };
  const branch = task.record.branch && branches.get(task.record.branch.name);
  // Whatever the person has put on the branch since is newer still.
  const isSuperseded = branch && branch.commit !== progress.branchTip && branch.commit !== latest?.work.commit;
  const doubts = progress.findings?.filter(
    ({ severity, tree }) => severity === "judgement" && tree !== latest?.work.tree,
  );
  return latest && !isSuperseded ? { ...latest, doubts, base, builtOn } : undefined;
}

/** Puts a task's latest work on its branch, whatever the gates made of it. */
async function publishLatest(engine: Engine, task: RecordedTask, withUnfinished: boolean): Promise<Latest | undefined> {
  const { repository } = engine;
  const branches = await listBranches(repository);
  const latest = await unpublished(engine, task, branches, withUnfinished);
  if (latest) {
    const own = ownBranch(task, branches);
    if (own?.checkout && own.commit !== latest.work.commit) {
      throw new ExpectedError(
        `You have ${own.name} checked out, and the loop never moves it then.`,
        "Switch to another branch, and try again.",
      );
    }
    return { ...latest, branch: await publish(engine, task, branches, latest.work.commit, latest) };
  }
  const branch = task.record.branch && branches.get(task.record.branch.name);
  if (!branch) return undefined;
  const base = await baseOf(engine, task, branches);
  if (await isAncestor(repository, branch.commit, base.commit)) return undefined;
  await keepWork(repository, task.record.key, branch.commit);
  const work = asWork(task, branch.commit, branch.tree, await messageOf(repository, branch.commit));
  return { ...(await baseOfBranch(repository, task.record, branch.commit, base)), branch: branch.name, work };
}

/** For a task that has just been paused: gives the branch with its latest work, finished or not. */
export async function take(engine: Engine, task: RecordedTask): Promise<string | undefined> {
  const { key } = task.record;
  // A running loop sees the move, stops its writer, and keeps what that had written.
  for (let waits = 0; waits < 300; waits++) {
    if (!(await salvageAll(engine.repository)).some((ref) => ref.startsWith(`work/${key}/`))) break;
    await sleep(100);
  }
  const latest = await publishLatest(engine, update(engine, key).task ?? task, true);
  if (!latest) return undefined;
  update(engine, key, (record) => {
    record.branch = { ...record.branch, name: latest.branch, base: latest.base, builtOn: latest.builtOn };
    if (record.progress) record.progress.outcome ??= "refused";
  });
  return latest.branch;
}

/** Overrules the gates for a task's latest work. What they said, and what they never saw, is recorded with the reason. */
export async function accept(engine: Engine, task: RecordedTask, reason: string): Promise<void> {
  const latest = await publishLatest(engine, task, false);
  if (!latest) {
    throw new ExpectedError(
      `${task.id} has no finished work to accept.`,
      `\`${commandFor("move", task.id, "1")}\` has it written again.`,
    );
  }
  const { measured, refusal } = latest;
  const { progress } = task.record;
  const reviews = progress?.work?.tree === latest.work.tree ? progress.reviews : [];
  const wasReviewed = reviews.length > 0 || (refusal !== undefined && measured !== undefined && !measured.refusal);
  const rule = await ruleOn(engine, task, {
    ...latest,
    provedBy: measured?.proved && !measured.refusal ? "test" : undefined,
    notShown: [engine.settings.app ? "No UI check has passed." : NO_CHECK],
    shots: [],
    measured: measured?.sentences ?? [],
    reservations: [
      `You overruled a gate: ${oneLine(reason)}`,
      ...(refusal ? [`The gate had said: ${refusal}`] : []),
      ...(measured ? measured.reservations : ["The ladder has not been run on this commit."]),
      ...reviews.flatMap(({ findings }) =>
        findings.map((finding) => `The reviewer (${finding.severity}): ${describeFinding(finding)}`),
      ),
      ...(latest.doubts ?? []).map((doubt) => `The reviewer (judgement): ${describeFinding(doubt)}`),
      ...(wasReviewed ? [] : ["No reviewer has read this commit."]),
    ],
  });
  update(engine, task.record.key, rule);
}
