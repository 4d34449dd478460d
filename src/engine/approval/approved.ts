import path from "node:path";
import { openItems } from "../../board/content.ts";
import type { VerdictRecord } from "../../board/run.ts";
import { HANDED_OVER, isIn } from "../../board/state.ts";
import type { RecordedTask } from "../../board/task.ts";
import { briefOf } from "../../board/task.ts";
import { currentTask } from "../../board/update.ts";
import { Stopped } from "../../jobs/job.ts";
import { endOrphans } from "../../jobs/orphans.ts";
import { EXIT, ExpectedError } from "../../system/errors.ts";
import type { Lock } from "../../system/lock.ts";
import { tryLock } from "../../system/lock.ts";
import type { Branch } from "../../system/refs.ts";
import type { Repository } from "../../system/repository.ts";
import type { Engine } from "../engine.ts";
import { look } from "../status/view.ts";

/** One approval at a time, by a command or by the loop. Undefined: another is under way. */
export function lockApprovals({ stateDir }: Repository): Lock | undefined {
  return tryLock(path.join(stateDir, "approve.lock"));
}

/** Work whose verdict stood when it was last looked at. */
export interface Approved {
  task: RecordedTask;
  verdict: VerdictRecord;
  branch: Branch;
}

/**
 * Why the approval no longer holds, if it does not. The ladder, a hook or a signing prompt can take minutes, so this is
 * asked just before each effect.
 */
export async function whyWithdrawn(engine: Engine, { task, verdict, branch }: Approved): Promise<string | undefined> {
  const { tasks, branches, standings, faults } = await look(engine);
  const now = tasks.find(({ record }) => record?.key === task.record.key);
  // From 5 back to 4 takes the approval away.
  if (!now || !isIn(now, ...HANDED_OVER) || (isIn(now, "ready") && !isIn(task, "ready")))
    return "It was moved meanwhile.";
  const standing = standings.get(now);
  if (standing?.lapsed) return `Its verdict has lapsed: ${standing.lapsed}.`;
  if (openItems(now.content).length > 0) return "It has an open question.";
  const isSame =
    standing?.verdict?.commit === verdict.commit &&
    standing.verdict.brief === verdict.brief &&
    branches.get(branch.name)?.commit === branch.commit;
  return now.held ?? faults.get(now) ?? (isSame ? undefined : "The task or its branch was changed meanwhile.");
}

const LOOK_MS = 250;

/** The ladder can take minutes. The signal stops it if the person moves the task or changes its brief meanwhile. */
function watchTask(
  engine: Engine,
  { record, folder }: RecordedTask,
  seen: VerdictRecord,
): { signal: AbortSignal; stop(): void } {
  const changed = new AbortController();
  const timer = setInterval(() => {
    try {
      const now = currentTask(engine.place, record.key);
      // An editor that saves in place leaves no readable file for an instant, which is no change.
      if (now && (now.folder !== folder || briefOf(now).hash !== seen.brief)) changed.abort();
    } catch {
      changed.abort();
    }
  }, LOOK_MS);
  return { signal: AbortSignal.any([engine.signal, changed.signal]), stop: () => clearInterval(timer) };
}

/** Runs the slow part of an approval, until the person stops it or thinks again. */
export async function whileUnchanged<T>(
  engine: Engine,
  { task, verdict }: Approved,
  nothing: string,
  act: (engine: Engine) => Promise<T>,
): Promise<T> {
  await endOrphans(engine.repository, engine.settings, engine.emit);
  const watch = watchTask(engine, task, verdict);
  try {
    return await act({ ...engine, signal: watch.signal });
  } catch (error) {
    if (!(error instanceof Stopped)) throw error;
    throw engine.signal.aborted
      ? new ExpectedError("The approval was stopped.", nothing, EXIT.later)
      : new ExpectedError(`${task.id} was moved or edited during the approval.`, nothing, EXIT.refused);
  } finally {
    watch.stop();
  }
}
