// A task's road: expand, write, each gate, repair, hand over. Each call takes one step and records its result.

import { readAttachments } from "../board/attachments.ts";
import type { Folder } from "../board/folders.ts";
import { returnToWork } from "../board/moves.ts";
import { hasStalePlan, needsExpanding } from "../board/plan.ts";
import type { BuiltOn, TaskRun } from "../board/run.ts";
import { isIn, isUnderWay } from "../board/state.ts";
import type { RecordedTask } from "../board/task.ts";
import { newFeedback } from "../board/task.ts";
import { pathsBetween } from "../diff/between.ts";
import { recordIncident } from "../memory/incidents.ts";
import { listWithBase, resolveCommit } from "../system/refs.ts";
import { attemptEntry, blockWithoutStrike, endStreak, goBack, strike } from "./attempts/block.ts";
import { commitOutput } from "./attempts/commit.ts";
import { expand } from "./attempts/expand.ts";
import { handOver, queueOnBranch } from "./attempts/hand-over.ts";
import { rejectionId } from "./attempts/no-change.ts";
import type { CurrentRefs } from "./attempts/task-base.ts";
import { isStale, standsOn } from "./attempts/task-base.ts";
import { beginGates, beginWriting, rebase } from "./attempts/task-run.ts";
import { write } from "./attempts/write.ts";
import { baseOf } from "./base.ts";
import { requireInstalled } from "./calls/cooldown.ts";
import type { Engine } from "./engine.ts";
import { TaskStuck, update, updateRun } from "./engine.ts";
import type { Gate, Subject } from "./feature.ts";
import { policyOf } from "./feature.ts";
import { evidenceOf, mayGoBack, nextStep } from "./next-step.ts";

/** A task at the start of a step. */
export interface StepInput {
  engine: Engine;
  task: RecordedTask;
  /** The work of its unmerged prerequisites. */
  builtOn: BuiltOn[];
  /** Whether the task and the settings are still as the step found them, and work may go on. */
  isUnchanged(): Promise<boolean>;
}

/** Returns false if nothing can be done for the task now. */
export async function takeStep(input: StepInput): Promise<boolean> {
  const { engine, task } = input;
  const { run } = task.record;
  const gates = await policyOf(engine, task).gates();
  const isOnBranch = isIn(task, "branched", "checking");
  const mode = isOnBranch && !(await isAsQueued(engine, task)) ? "gates" : "write";

  if (!isUnderWay(run) || run.mode !== mode) {
    // A new run starts. For the writer, that begins with the expander.
    await (mode === "write" ? start(input, gates) : startOnBranch(input));
    return true;
  }
  if (run.output) {
    // A crash came between the writer's run and its commit.
    await commitOutput(engine, task, run, run.output);
    return true;
  }
  return (await rebaseIfMoved(input, run)) || continueRun(input, run, gates, isOnBranch);
}

/** Takes the step that `nextStep` chooses. */
async function continueRun(input: StepInput, run: TaskRun, gates: Gate[], isOnBranch: boolean): Promise<boolean> {
  const { engine, task } = input;
  const step = nextStep(engine.settings, task, run, gates);
  switch (step.do) {
    // The first draft, or a repair of what a gate has found.
    case "write":
      requireAttachments(engine, task);
      if (isOnBranch) move(engine, task, "1-outstanding");
      else if (hasStalePlan(task)) await expand(engine, task, run.start);
      else if (step.reason === "repair" || (await prepare(input, run, gates))) await write(engine, task, run, step);
      return true;
    // Each gate in turn. Work waits for a queued gate on its branch in 2, and is judged in 3.
    case "judge":
      if (step.gate.role) requireAttachments(engine, task);
      if (step.gate.isQueued && !isOnBranch) return queueOnBranch(engine, step.subject);
      if (step.gate.isQueued && isIn(task, "branched")) move(engine, task, "3-checking");
      else await judge(engine, step.subject, step.gate, gates);
      return true;
    // No repair is left. The next attempt starts afresh, and after the last one the task is blocked.
    case "strike":
      strike(engine, task, step.strike);
      return true;
    case "go-back":
      goBack(engine, { task, run }, step.why);
      return true;
    case "give-up":
      blockWithoutStrike(engine, task, step.summary, step.gate.name, step.details);
      return true;
    // Every gate has passed, so the work goes to 4-ready with its verdict and receipt.
    case "hand-over": {
      const paths = await pathsBetween(engine.repository, run.base, step.subject.work.commit);
      return handOver(engine, step.subject, evidenceOf(gates, { ...step.subject, paths }));
    }
  }
}

async function start(input: StepInput, gates: Gate[]): Promise<void> {
  const { engine, task } = input;
  const missing = requireAttachments(engine, task);
  const run = await beginWriting(engine.repository, task, await currentRefs(input));
  const mustExpand = needsExpanding(task);
  const judges = gates.flatMap((gate) => (gate.role && gate.key(engine.settings, task) ? gate.role : []));
  requireInstalled(engine, ["writer", ...judges, ...(mustExpand ? (["expander"] as const) : [])]);
  noteRejection(engine, task);
  if (mustExpand) {
    engine.emit({ type: "step", task: task.id, step: "measuring the baseline" });
    if (await prepare(input, run, gates)) await expand(engine, task, run.start);
    return;
  }
  if (missing.length > 0)
    engine.emit({ type: "result", task: task.id, good: false, message: `not attached: ${missing.join("; ")}` });
  store(engine, task, run);
}

/** The person has put the task in 2 or 3, so its branch goes through the gates as it is. */
async function startOnBranch(input: StepInput): Promise<void> {
  const { engine, task } = input;
  const { base, branch } = await currentRefs(input);
  if (branch) return store(engine, task, await beginGates(engine.repository, task, base, branch));
  const why = `It was moved to ${task.folder}, but it has no branch to put through the gates.`;
  update(engine, task.record.key, (record) => ({
    ...returnToWork(record, task.folder),
    attempt: attemptEntry("Returned to 1-outstanding", why),
  }));
  engine.emit({ type: "result", task: task.id, good: false, message: why });
}

/** Measuring the base can take many minutes, and an agent is paid only if the task is the same afterwards. */
async function prepare({ engine, task, isUnchanged }: StepInput, run: TaskRun, gates: Gate[]): Promise<boolean> {
  for (const gate of gates) await gate.prepare?.(engine, task, run);
  return isUnchanged();
}

async function judge(engine: Engine, subject: Subject, gate: Gate, gates: Gate[]): Promise<void> {
  const earlier = evidenceOf(gates.slice(0, gates.indexOf(gate)), subject);
  const result = await gate.judge(engine, subject, subject.run.results[gate.name], earlier);
  if (!result) return;
  updateRun(engine, subject, (run, record) => {
    run.results[gate.name] = { ...result, isQueued: gate.isQueued };
    if (result.refusal && !mayGoBack(run, gate)) run.passed = undefined;
    record.roleFailures = 0;
  });
  if (result.refusal?.repairable !== false) endStreak(engine, gate.name, gate.role);
}

/** Rebases the run if what it is built on has changed. Returns false if nothing has. */
async function rebaseIfMoved(input: StepInput, run: TaskRun): Promise<boolean> {
  const { engine, task, builtOn } = input;
  // Work on the project's base is rebased when it is approved. Work on another branch may get no approval.
  const ownBase = policyOf(engine, task).base && (await currentRefs(input)).base;
  const hasMoved = ownBase && !(await standsOn(engine.repository, run, ownBase));
  if (!hasMoved && !isStale(run, builtOn)) return false;
  const why = hasMoved
    ? `${ownBase.name} has moved, and the work has been rebased onto it.`
    : "This task's prerequisites have changed, and its work has been rebased onto them.";
  const rebased = await rebase(engine.repository, task, run, await currentRefs(input), why);
  if (rebased.mode === "gates" && !rebased.work) {
    const files = rebased.rebased?.conflicts.join(", ");
    throw new TaskStuck(
      `It conflicts with its base or its prerequisites as they now stand, in ${files}. Move it to 1-outstanding to have it written again.`,
    );
  }
  store(engine, task, rebased);
  return true;
}

/** Whether the branch is as the loop left it in 2, so that the run goes on with its repairs. Any other is the person's. */
async function isAsQueued({ repository }: Engine, { record: { run, branch } }: RecordedTask): Promise<boolean> {
  if (run?.status !== "queued" || !branch) return false;
  return (await resolveCommit(repository, `refs/heads/${branch.name}`)) === run.branchTip;
}

async function currentRefs({ engine, task, builtOn }: StepInput): Promise<CurrentRefs> {
  const { branch } = task.record;
  const names = [policyOf(engine, task).base ?? [], branch?.name ?? []].flat();
  const branches = await listWithBase(engine.repository, engine.settings.base, names);
  return { base: await baseOf(engine, task, branches), branch: branch && branches.get(branch.name), builtOn };
}

function move(engine: Engine, { folder, record }: RecordedTask, to: Folder): void {
  update(engine, record.key, ({ run }) => {
    if (run?.status === "queued" && to === "1-outstanding") run.status = "running";
    return { move: { from: folder, to } };
  });
}

function store(engine: Engine, task: RecordedTask, run: TaskRun): void {
  update(engine, task.record.key, (record) => {
    if (record.folder === task.folder) record.run = run;
  });
}

/** Blocks a task whose files the agents would not all get. Returns the files that it names but that do not exist. */
function requireAttachments({ place, repository }: Engine, task: RecordedTask): string[] {
  const { refusal, missing } = readAttachments(place, task, repository.root);
  if (refusal) throw new TaskStuck(`${refusal} Put that right, then move it to 1-outstanding.`);
  return missing;
}

/** Work that the person sends back may hold a lesson, and more so if it had been merged. */
function noteRejection({ repository }: Engine, task: RecordedTask): void {
  const { branch, run, ownLines } = task.record;
  const text = newFeedback(task).join("\n");
  if (!text || ownLines.length === 0 || (run && !branch)) return;
  const kind = branch ? "rejection" : "defect";
  recordIncident(repository.stateDir, { id: rejectionId(task), task: task.id, kind, text });
}
