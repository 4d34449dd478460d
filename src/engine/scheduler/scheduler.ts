// Starts what the plan allows, and plans again whenever an action ends, the board changes or a routine's time comes.

import { isDeepStrictEqual } from "node:util";
import { isOwnWrite } from "../../board/edit.ts";
import { isPaused } from "../../board/folders.ts";
import type { Listing } from "../../board/listing.ts";
import { boardError, listTasks } from "../../board/listing.ts";
import { loadRecord } from "../../board/record.ts";
import type { BuiltOn } from "../../board/run.ts";
import type { RecordedTask, Task } from "../../board/task.ts";
import { identityOf } from "../../board/task.ts";
import { claimRecord } from "../../board/update.ts";
import { ForgeError } from "../../forge/forge.ts";
import { Stopped } from "../../jobs/job.ts";
import { asExpectedError, EXIT, ExpectedError } from "../../system/errors.ts";
import { createQueue } from "../../system/queue.ts";
import { oneLine } from "../../system/text.ts";
import type { Engine, Project } from "../engine.ts";
import { RetryLater } from "../engine.ts";
import { policyOf } from "../feature.ts";
import type { View } from "../status/view.ts";
import { look, standingOf } from "../status/view.ts";
import { gather } from "./gather.ts";
import { isLookOnly, momentOf, scheduleOf } from "./moment.ts";
import type { Action, RoutineAction, Schedule, TaskAction } from "./plan.ts";
import { dueKey, isAmong, isInPhase, nextToStart, plan, runsAlone } from "./plan.ts";
import { cancelStrayJobs } from "./prune.ts";
import { settingsReloader } from "./reload.ts";
import { snapshot } from "./remember.ts";
import type { Moment, Routine, RoutineContext } from "./routine.ts";
import { newTickLog } from "./routine.ts";
import { sleepUntil, stamper } from "./sleep.ts";
import { opensAt } from "./window.ts";

export interface SchedulerOptions {
  /** `once`: one tick. `idle`: until nothing more can be done now. `stopped`: until the person stops it. */
  until: "once" | "idle" | "stopped";
  maxTasks?: number;
  /** Work outside the work window. */
  force?: boolean;
  /** Stands in for the usual routines and queues. */
  only?: Schedule;
  /** Asks for a stop at the next boundary. */
  stopping: AbortSignal;
}

/** An action that has started. */
interface Started {
  action: Action;
  /** The tasks that only it may change. */
  claims: Task[];
  ended: Promise<void>;
}

export class Scheduler {
  /** The board as it was last read. */
  view!: View;
  listing!: Listing;
  stamp!: ReturnType<typeof stamper>;
  tick = newTickLog();
  schedule: Schedule = [];
  /** The tasks on which a step was taken: in this tick, and since the start where `--max-tasks` counts them. */
  readonly advanced = new Set<string>();
  readonly worked = new Set<string>();
  /** A gate has said no for good. */
  hasRefused = false;
  /** This tick's failures at the forge. Only what the person must mend gets their attention. */
  readonly forgeErrors = new Map<string, "notice" | "attention">();
  readonly reload: () => Promise<boolean>;

  private readonly running = new Set<Started>();
  private readonly oneReconcile = createQueue();
  private unsettled = new Set<Task>();
  /** An action has ended since the board was last read. */
  private isStale = false;
  private hasNews = false;
  private routinesRanAt = Date.now();
  private isCrowded = false;
  private readonly bugs: unknown[] = [];

  constructor(
    readonly engine: Engine,
    readonly options: SchedulerOptions,
  ) {
    this.reload = settingsReloader(engine);
  }

  /** How long a file must lie still before the loop touches it or spends an agent on it. */
  get settleMs(): number {
    return this.options.until === "stopped" ? 5000 : 0;
  }

  /** When the first file that is being typed in will have lain still for long enough. */
  get settlesAt(): number | undefined {
    const times = [...this.unsettled].map(({ modifiedAt }) => modifiedAt + this.settleMs);
    return times.length > 0 ? times.reduce((one, other) => Math.min(one, other)) : undefined;
  }

  get isBusy(): boolean {
    return this.running.size > 0;
  }

  /** Runs one tick's plan. Unless no tick follows, slow actions may outlive it, so that they hold up no free place. */
  async runTick(listing: Listing): Promise<void> {
    this.tick = newTickLog();
    this.advanced.clear();
    this.forgeErrors.clear();
    this.hasNews = false;
    this.routinesRanAt = Date.now();
    await this.refresh(listing);
    await cancelStrayJobs(this.engine, this.view);
    for (;;) {
      if (this.isStale) await this.refresh();
      // What ends during a look at the board is not in it.
      if (this.isStale) continue;
      const moment = this.moment();
      const { actions, heldBy } = plan(this.schedule, moment);
      const places = this.engine.settings.limits.parallel ?? 1;
      const isLastTick = this.options.until === "once" || this.tick.error !== undefined || !this.isInHours();
      const running = [...this.running].map(({ action }) => action);
      const next = nextToStart(actions, { places, running, isLastTick });
      if (this.bugs.length > 0) throw this.bugs[0];
      if (heldBy && (!next || isInPhase(next, "wrap-up"))) this.tick.error = heldBy;
      else if (next) await this.start(next, moment);
      else if (!this.isBusy) return;
      else if (
        !isLastTick &&
        actions.every((action) => isInPhase(action, "wrap-up")) &&
        running.length < places &&
        this.hasMoved()
      )
        return;
      else await this.wait();
    }
  }

  /** Lets the running actions finish, since their agents are paid for. */
  async drain(): Promise<void> {
    await Promise.all([...this.running].map(({ ended }) => ended));
  }

  /** When a routine next wants to run. */
  wakeAt(since: number, withPolls: boolean): number {
    const routines = this.schedule.flatMap((entry) => ("due" in entry && (withPolls || !entry.isPoll) ? entry : []));
    return Math.min(...routines.map(({ wakeAt }) => wakeAt?.(this.engine, since, this.isInHours()) ?? Infinity));
  }

  private hasMoved(): boolean {
    return this.hasNews || this.tick.progressed.size > 0;
  }

  private isInHours(): boolean {
    const { stopping, force } = this.options;
    return !stopping.aborted && (force || opensAt(this.engine.settings.window, Date.now()) === undefined);
  }

  private isOpen(): boolean {
    return this.isInHours() && !isPaused(this.engine.place.dir);
  }

  private isSettled(task: Task): boolean {
    return Math.abs(Date.now() - task.modifiedAt) >= this.settleMs || isOwnWrite(task);
  }

  private claimsOf(actions: Iterable<Started>, except?: Action): Task[] {
    return [...actions].flatMap(({ action, claims }) => (action === except ? [] : claims));
  }

  private get runningTasks(): Task[] {
    return this.claimsOf([...this.running].filter(({ action }) => "task" in action));
  }

  private moment(): Moment {
    const { engine, tick, unsettled, worked } = this;
    return {
      ...momentOf(engine, this.view, this.options.force),
      running: this.runningTasks,
      isInHours: this.isInHours(),
      isOpen: this.isOpen(),
      isAgentAway: [...engine.cooldowns.values()].some(({ until }) => until > Date.now()),
      maxTasks: this.options.maxTasks ?? Infinity,
      unsettled,
      worked,
      tick,
    };
  }

  /** Reads the settings and the board, and files every task that no action other than `by` has claimed. */
  private refresh(known?: Listing, by?: Action): Promise<View> {
    return this.oneReconcile(async () => {
      const { engine, options } = this;
      if (!by) this.isStale = false;
      if (!known) await this.reload();
      this.schedule = await scheduleOf(engine, options.only);
      const listing = known ?? listTasks(engine.place.dir);
      const claimed = this.claimsOf(this.running, by);
      const stamp = stamper(engine, listing);
      const mayFile = (task: Task): boolean => !isAmong(task, claimed) && this.isSettled(task);
      const view = await (isLookOnly(engine, options.force ?? false)
        ? look(engine, listing)
        : gather(engine, mayFile, listing));
      Object.assign(this, { view, listing, stamp });
      this.unsettled = new Set(view.tasks.filter((task) => !this.isSettled(task) && !isAmong(task, claimed)));
      return view;
    });
  }

  /** Waits until an action ends. Unless this is the only tick, news on the board and a routine's time end the wait too. */
  private async wait(): Promise<void> {
    const ends = [...this.running].map(({ ended }) => ended);
    const { engine, options, tick } = this;
    if (options.until === "once" || options.stopping.aborted) return Promise.race(ends);
    const retryAt = tick.error instanceof RetryLater && options.until === "stopped" ? tick.error.until : Infinity;
    // A routine's time counts from the end of the last one, or a slow poll would leave no room for tasks.
    const hasRoutine = [...this.running].some(({ action }) => isInPhase(action, "respond"));
    const pollAt = hasRoutine ? Infinity : this.wakeAt(this.routinesRanAt, true);
    const until = Math.min(pollAt, retryAt, this.settlesAt ?? Infinity);
    const claimed = this.claimsOf(this.running);
    const over = new AbortController();
    await Promise.race([...ends, sleepUntil(engine, this.stamp(claimed), until, over.signal, claimed)]);
    over.abort();
    if (this.isStale) return;
    if (Date.now() >= retryAt) tick.error = undefined;
    tick.done.clear();
    tick.setAside.clear();
    this.routinesRanAt = Date.now();
    this.hasNews = this.isStale = true;
  }

  private async start(action: Action, moment: Moment): Promise<void> {
    const claims = "task" in action ? this.claim(action.task) : (action.due.claims ?? []);
    if ("task" in action && claims.length === 0) return void this.tick.setAside.add(action.task.path);
    if ("routine" in action) this.tick.done.add(dueKey(action.routine, action.due));
    const work = async (): Promise<void> => {
      try {
        await ("task" in action ? this.runTask(action, claims) : this.runRoutine(action, moment));
      } catch (error) {
        const expected = boardError(this.engine.place.dir, error) ?? asExpectedError(error);
        if (expected) this.tick.error ??= expected;
        else this.bugs.push(error);
      }
      this.running.delete(started);
      this.isStale = true;
      if ("task" in action) this.tellRunning();
    };
    const started: Started = { action, claims, ended: Promise.resolve().then(work) };
    this.running.add(started);
    if ("task" in action)
      this.tick.started.set(action.queue.name, withAll(this.tick.started.get(action.queue.name), claims));
    else if (runsAlone(action.routine)) await started.ended;
  }

  /** The task with its record, unless another clone or the person got to its file first. */
  private claim(task: Task): Task[] {
    const record = loadRecord(this.engine.place.stateDir, claimRecord(this.engine.place, task) ?? "");
    return record ? [{ ...task, record }] : [];
  }

  private tellRunning(): void {
    const tasks = this.runningTasks.map(({ id }) => id);
    this.isCrowded ||= this.running.size > 1;
    if (this.isCrowded) this.engine.emit({ type: "together", tasks });
  }

  private async runTask({ queue, offer, task }: TaskAction, claims: Task[]): Promise<void> {
    const { engine } = this;
    const [key = ""] = claims.map(identityOf);
    const { builtOn } = standingOf(this.view, task);
    this.tellRunning();
    if (this.advanced.size > 0) await snapshot(engine);
    // A quiet tick never gets here, and need not load the pipeline.
    const { advance } = await import("../attempts/advance.ts");
    const steps = await advance(engine, task, key, builtOn, async (latest) => {
      await this.reload();
      const mayGoOn = (offer.ignoresPause ? this.isInHours() : this.isOpen()) && !offer.until?.(latest);
      return mayGoOn && this.isSettled(latest) && isAsPlanned(engine, latest, task, builtOn);
    });
    if (steps === 0) {
      this.tick.setAside.add(task.path);
      this.tick.started.get(queue.name)?.delete(key);
      return;
    }
    this.tick.progressed.add(queue.name);
    this.advanced.add(key);
    if (this.options.maxTasks !== undefined) this.worked.add(key);
    if (loadRecord(engine.place.stateDir, key)?.blocked?.cause === "gate") this.hasRefused = true;
  }

  private async runRoutine(action: RoutineAction, moment: Moment): Promise<void> {
    const { routine, due } = action;
    const isOwn = (task: Task): boolean =>
      due.claims ? isAmong(task, due.claims) : !isAmong(task, this.claimsOf(this.running));
    const context: RoutineContext = {
      engine: { ...this.engine },
      moment,
      view: moment.view,
      refresh: () => this.refresh(undefined, action),
      owns: (task) => isOwn(task) && this.isSettled(task),
      isOpen: () => this.isOpen(),
      isInHours: () => this.isInHours(),
      attempt: (step, about) => step().catch((error: unknown) => this.noteForgeError(routine, error, about)),
      askSources: async () => {
        for (const source of this.schedule)
          if ("due" in source && source.isSource) await source.run({ ...context, view: await context.refresh() });
      },
      noteRefusal: () => void Object.assign(this, { hasRefused: true }),
    };
    try {
      if ((await context.attempt(() => routine.run(context))) === true) this.tick.progressed.add(routine.name);
    } finally {
      if (routine.phase !== "wrap-up") this.routinesRanAt = Date.now();
    }
  }

  private noteForgeError({ name }: Routine, error: unknown, about?: string): undefined {
    if (error instanceof Stopped) return;
    const isTheTasks = about !== undefined && error instanceof ExpectedError && error.exitCode !== EXIT.wrong;
    if (!(error instanceof ForgeError || isTheTasks)) throw error;
    const isOutage = error instanceof ForgeError && error.exitCode === EXIT.later;
    const message = oneLine(`${about && !isOutage ? `${about}: ` : ""}${error.message} ${error.next}`, 1200);
    this.forgeErrors.set(message, error.exitCode === EXIT.later ? "notice" : "attention");
    this.tick.failed.add(name);
  }
}

const withAll = (keys: Set<string> | undefined, tasks: Task[]): Set<string> =>
  new Set([...(keys ?? []), ...tasks.map(identityOf)]);

/** Whether the facts on which a task was chosen still hold. If not, the next plan deals with it. */
async function isAsPlanned(
  project: Project,
  latest: RecordedTask,
  planned: Task,
  builtOn: BuiltOn[],
): Promise<boolean> {
  if (policyOf(project, latest).command !== policyOf(project, planned).command) return false;
  if (latest.content.dependsOn.length + planned.content.dependsOn.length === 0) return true;
  const view = await look(project);
  const task = view.tasks.find(({ record }) => record?.key === latest.record.key);
  if (!task || view.faults.has(task)) return false;
  const standing = standingOf(view, task);
  const trees = (works: BuiltOn[]): string[] => works.map(({ tree }) => tree);
  return standing.unmet.length === 0 && isDeepStrictEqual(trees(standing.builtOn), trees(builtOn));
}
