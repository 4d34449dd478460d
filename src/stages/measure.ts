import type { Progress, Work } from "../board/progress.ts";
import { isVisionTask, type RecordedTask } from "../board/task.ts";
import type { Settings } from "../settings/schema.ts";
import { hash } from "../system/text.ts";
import { endStreak } from "./block.ts";
import { type Engine, jobContext, update } from "./engine.ts";
import type { Now } from "./next-step.ts";
import { withScenarios } from "./scenario-gate.ts";
import { verifyChange } from "./verify.ts";

/** A measurement that was made under other settings is made again. */
export function gateHash({ verify, testFiles, setup, up, copy }: Settings): string {
  return hash(verify, testFiles, setup, up, copy);
}

/** Puts the work through the verify gate, and records what that measured. */
export async function measure(
  engine: Engine,
  task: RecordedTask,
  progress: Progress,
  work: Work,
  { kind, gate }: Now,
): Promise<void> {
  engine.emit({ type: "step", task: task.id, step: "verifying" });
  const context = jobContext(engine, task);
  const change = { base: progress.base, commit: work.commit, kind };
  const ladder = await verifyChange(context, change);
  const measurement = isVisionTask(task) ? await withScenarios(context, task, change, ladder) : ladder;
  update(engine, task.record.key, (record) => {
    if (record.progress?.id === progress.id) record.progress.measured = { ...measurement, kind, gate };
  });
  const { refusal, sentences } = measurement;
  if (refusal?.repairable !== false) endStreak(engine, "verify");
  for (const message of refusal ? [refusal.summary] : sentences)
    engine.emit({ type: "result", task: task.id, good: !refusal, message });
}
