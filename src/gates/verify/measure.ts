import { knownSecrets } from "../../agents/secrets.ts";
import type { TaskRun, Work } from "../../board/run.ts";
import { isVisionTask, type RecordedTask } from "../../board/task.ts";
import { endStreak } from "../../engine/attempts/block.ts";
import { describeLeftOut } from "../../engine/attempts/left-out.ts";
import { type Engine, jobContext, update } from "../../engine/engine.ts";
import type { Now } from "../../engine/next-step.ts";
import { describeLeaks, findSecrets } from "../../jobs/leaks.ts";
import type { Measurement } from "../../ladder/verdict.ts";
import type { Settings } from "../../settings/schema.ts";
import { hash } from "../../system/text.ts";
import { withScenarios } from "../../vision/gate.ts";
import { verifyChange } from "./verify.ts";

/** A measurement that was made under other settings is made again. */
export function gateHash({ verify, testFiles, setup, up, copy }: Settings): string {
  return hash(verify, testFiles, setup, up, copy);
}

/** Before the ladder, whose output could repeat the secret. */
async function refuseSecrets(
  { repository, settings }: Engine,
  { base }: TaskRun,
  { commit }: Work,
): Promise<Measurement | undefined> {
  const leaks = await findSecrets(repository, base, commit, knownSecrets(repository, settings));
  if (leaks.length === 0) return undefined;
  const summary = `The change adds a secret, at ${describeLeaks(leaks)}.`;
  const details =
    "Read it from the environment. In a test or an example, use a plain placeholder such as `password`. " +
    "If a file must hold such text, the owner can list it in their .secretlintignore.";
  const sentences = ["The ladder was not run, as the change adds a secret"];
  return {
    refusal: { summary, details, repairable: true },
    sentences,
    reservations: [],
    proved: false,
    wantsTest: false,
  };
}

/** A failure may come from a file that is missing, which the writer cannot see in its own worktree. */
function withLeftOut({ refusal, sentences, reservations, ...rest }: Measurement, { leftOut }: Work): Measurement {
  const { notes, doubts } = describeLeftOut(leftOut);
  return {
    ...rest,
    refusal: refusal && { ...refusal, details: [...doubts, ...notes, refusal.details].join("\n\n") },
    sentences: [...sentences, ...notes],
    reservations: [...reservations, ...doubts],
  };
}

/** Puts the work through the verify gate, and records what that measured. */
export async function measure(
  engine: Engine,
  task: RecordedTask,
  progress: TaskRun,
  work: Work,
  { kind, gate }: Now,
): Promise<void> {
  engine.emit({ type: "step", task: task.id, step: "verifying" });
  const context = jobContext(engine, task);
  const change = { base: progress.base, commit: work.commit, kind };
  const verify = async (): Promise<Measurement> => {
    const ladder = await verifyChange(context, change);
    return isVisionTask(task) ? withScenarios(context, task, change, ladder) : ladder;
  };
  const measurement = withLeftOut((await refuseSecrets(engine, progress, work)) ?? (await verify()), work);
  update(engine, task.record.key, (record) => {
    if (record.progress?.id === progress.id) record.progress.measured = { ...measurement, kind, gate };
  });
  const { refusal, sentences } = measurement;
  if (refusal?.repairable !== false) endStreak(engine, "verify");
  for (const message of refusal ? [refusal.summary] : sentences)
    engine.emit({ type: "result", task: task.id, good: !refusal, message });
}
