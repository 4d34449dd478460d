import { isOwnWrite } from "../board/edit.ts";
import { ensureBoard } from "../board/folders.ts";
import type { Task } from "../board/task.ts";
import { currentTask } from "../board/update.ts";
import { openIncidents } from "../memory/incidents.ts";
import { inProgressIds } from "../memory/state.ts";
import { advance } from "../stages/advance.ts";
import { currentBase } from "../stages/base.ts";
import { type Engine, Later } from "../stages/engine.ts";
import { improve } from "../stages/improve.ts";
import { dailyCap } from "../stages/spend.ts";
import { plural } from "../system/text.ts";
import { asTrouble, type Trouble } from "../system/trouble.ts";
import { teamOf } from "../team/team.ts";
import { type Digest, digest } from "./digest.ts";
import { type Closure, closure, loopNotes } from "./gate.ts";
import { gather } from "./gather.ts";
import { type Plan, plan } from "./plan.ts";
import { prune } from "./prune.ts";
import { announceProblems, snapshot, writeState, writeStatus } from "./remember.ts";
import { boardStamp } from "./sleep.ts";
import { Sweeps } from "./sweeps.ts";
import { look, standingOf, type View } from "./view.ts";

export interface TickOptions {
  /** Work outside the work window. */
  force: boolean;
  /** How long a file must have lain still before the loop touches it or spends an agent on it. */
  settleMs: number;
  /** Whether `--max-tasks` leaves room for this task. */
  mayTake(task: Task, advanced: readonly Task[]): boolean;
  /** The person has asked for a stop at the next boundary. */
  isStopping(): boolean;
}

export interface TickResult {
  view: View;
  plan: Plan;
  digest: Digest;
  /** The board's state when `view` was read: any other is news. */
  stamp: string;
  /** The tasks on which a step was taken, and how many of them struck out. */
  advanced: Task[];
  struckOut: number;
  closed?: Closure;
  /** What ended the tick early. */
  trouble?: Trouble;
  /** When a file that is being typed in will have lain still for long enough. */
  settlesAt?: number;
}

export async function tick(engine: Engine, options: TickOptions): Promise<TickResult> {
  const { repository, settings, place } = engine;
  let settlesAt: number | undefined;
  const isSettled = (task: Task): boolean => {
    if (Math.abs(Date.now() - task.modifiedAt) >= options.settleMs || isOwnWrite(task)) return true;
    settlesAt = Math.min(settlesAt ?? Infinity, task.modifiedAt + options.settleMs);
    return false;
  };
  const isOpen = (): boolean => !options.isStopping() && !closure(engine, Date.now(), options.force);
  const advanced: Task[] = [];
  let struckOut = 0;
  let trouble: Trouble | undefined;
  ensureBoard(place.dir);
  await snapshot(engine);

  // 0. The gate.
  const closed = closure(engine, Date.now(), options.force);

  // 1 and 2. Gather and plan: again after each task, since it may have filled a queue or freed a dependent.
  const survey = async (): Promise<{ view: View; plan: Plan; stamp: string }> => {
    const stamp = boardStamp(engine);
    const view = closed ? await look(repository, place) : await gather(engine, isSettled);
    return { view, stamp, plan: plan(view, settings, new Set(inProgressIds(place))) };
  };
  let now = await survey();
  const resurvey = async (): Promise<View> => {
    now = await survey();
    return now.view;
  };
  const team = closed ? undefined : teamOf(engine);
  const sweeps = team && new Sweeps(team, resurvey, isOpen);

  const tried = new Set<string>();
  const work = async (queue: "writes" | "checks", most: number): Promise<void> => {
    for (let taken = 0; taken < most && isOpen(); ) {
      const task = now.plan[queue].find(
        (next) => !tried.has(next.path) && isSettled(next) && options.mayTake(next, advanced),
      );
      if (!task) return;
      tried.add(task.path);
      const capped = dailyCap(repository, settings.limits, Date.now());
      if (capped) throw capped;
      const { key, steps } = await advance(
        engine,
        task,
        standingOf(now.view, task).builtOn,
        (latest) => isOpen() && isSettled(latest),
      );
      const after = currentTask(place, key);
      if (steps > 0) advanced.push(task);
      // Going from 2 to 3 is only the start of its check.
      if (steps > 0 && !(task.folder === "2-branched" && after?.folder === "3-checking")) taken += 1;
      if (after?.record.blocked?.cause === "gate") struckOut += 1;
      await snapshot(engine);
      await resurvey();
    }
  };
  try {
    // 5, the loop's own pull requests and the issues: early, since they bring work.
    if (sweeps) await sweeps.listen(now.view, isSettled).finally(resurvey);
    // 3. Write and verify.
    await work("writes", settings.limits.writesPerTick);
    // 4. Check the oldest branched task. With no app to check, each passes on once its other gates stand.
    await work("checks", settings.app ? 1 : Number.POSITIVE_INFINITY);
    // 5, teammates' pull requests.
    await sweeps?.review(now.view);
  } catch (error) {
    trouble = asTrouble(error);
    if (!trouble) throw error;
    await resurvey();
  }
  await sweeps?.report(now.view);
  sweeps?.finish();

  // 7, ahead of the digest, which mentions it: a rule from what went wrong.
  if (!trouble && isOpen() && openIncidents(repository.stateDir).length > 0) {
    await improve(engine, await currentBase(engine, now.view.branches));
  }

  // 6. The digest, STATUS.md and STATE.md.
  const stop = trouble ? [trouble.message.split("\n", 1)[0] ?? ""] : [];
  const summary = digest(now.view, now.plan, [...new Set([...stop, ...loopNotes(engine, Date.now(), options.force)])]);
  writeStatus(engine, summary, Date.now());
  if (!closed) {
    const count = new Set(advanced.map(({ id }) => id)).size;
    const outcome = `${count > 0 ? `worked on ${plural(count, "task")}` : "nothing more to do"} ${summary.counts}`;
    writeState(engine, now.view, now.plan, outcome, trouble instanceof Later ? [] : stop);
    announceProblems(engine, now.view, options.settleMs);
    await prune(engine, now.view);
  }
  await snapshot(engine);
  return { ...now, digest: summary, advanced, struckOut, closed, trouble, settlesAt };
}
