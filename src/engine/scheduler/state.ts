// What a running loop knows: the board as it was last read, the actions under way, and what the tick has done so far.

import { isOwnWrite } from "../../board/edit.ts";
import { isPaused } from "../../board/folders.ts";
import { type Listing, listTasks } from "../../board/listing.ts";
import type { Task } from "../../board/task.ts";
import { createQueue } from "../../system/queue.ts";
import { restoreBranches } from "../approval/merged-branch.ts";
import type { Engine } from "../engine.ts";
import { look, type View } from "../status/view.ts";
import { gather } from "./gather.ts";
import { isLookOnly, momentOf, scheduleOf } from "./moment.ts";
import { isAmong, type PlannedAction, type Schedule } from "./plan.ts";
import { settingsReloader } from "./reload.ts";
import { type Moment, newTickLog } from "./routine.ts";
import { stamper } from "./sleep.ts";
import { opensAt } from "./standstill.ts";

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

export interface RunningAction {
  action: PlannedAction;
  /** The tasks that only this action may change. */
  claims: Task[];
  /** It never rejects. */
  ended: Promise<void>;
}

export class LoopState {
  view!: View;
  listing!: Listing;
  stamp!: ReturnType<typeof stamper>;
  schedule: Schedule = [];
  /** Something may have changed the board since it was last read. */
  isStale = false;

  readonly running = new Set<RunningAction>();
  /** Actions have run side by side, so the listeners are told which tasks are running. */
  hasOverlapped = false;

  tick = newTickLog();
  /** The keys of the tasks on which this tick has taken a step. */
  readonly advanced = new Set<string>();
  /** This tick's failures at the forge. Those that the person must fix get their attention. */
  readonly forgeErrors = new Map<string, "notice" | "attention">();
  /** The next poll counts from here, so that a slow poll still leaves time for tasks. */
  routinesRanAt = Date.now();
  /** A task has left the pipeline since the last poll, so that poll may be hours old. */
  isPollOld = false;
  /** The last tick ended while actions were running, and the next one takes them over. */
  isCarriedOver = false;

  /** The keys of the tasks that count against `--max-tasks`. */
  readonly worked = new Set<string>();
  /** A gate has said no for good. */
  hasRefused = false;
  readonly bugs: unknown[] = [];
  readonly reload: () => Promise<boolean>;

  private readonly oneReconcile = createQueue();
  private unsettled = new Set<Task>();

  constructor(
    readonly engine: Engine,
    readonly options: SchedulerOptions,
  ) {
    this.reload = settingsReloader(engine);
  }

  /** How long a file must be unchanged before the loop touches it or spends an agent on it. */
  get settleMs(): number {
    return this.options.until === "stopped" ? 5000 : 0;
  }

  /** When the first file that is being typed in will have been unchanged for long enough. */
  get settlesAt(): number | undefined {
    const times = [...this.unsettled].map(({ modifiedAt }) => modifiedAt + this.settleMs);
    return times.length > 0 ? times.reduce((one, other) => Math.min(one, other)) : undefined;
  }

  isSettled(task: Task): boolean {
    const { settleMs } = this;
    return settleMs === 0 || Math.abs(Date.now() - task.modifiedAt) >= settleMs || isOwnWrite(task);
  }

  isInHours(): boolean {
    const { stopping, force } = this.options;
    return !stopping.aborted && (force || opensAt(this.engine.settings.window, Date.now()) === undefined);
  }

  isOpen(): boolean {
    return this.isInHours() && !isPaused(this.engine.place.dir);
  }

  /** The tasks that the running actions have claimed. */
  claimed(except?: PlannedAction): Task[] {
    return [...this.running].flatMap(({ action, claims }) => (action === except ? [] : claims));
  }

  get runningTasks(): Task[] {
    return [...this.running].flatMap(({ action, claims }) => ("task" in action ? claims : []));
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

  moment(): Moment {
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
  refresh(known?: Listing, by?: PlannedAction): Promise<View> {
    return this.oneReconcile(async () => {
      const { engine, options } = this;
      if (!by) this.isStale = false;
      if (!known) await this.reload();
      this.schedule = await scheduleOf(engine, options.only);
      const listing = known ?? listTasks(engine.place.dir);
      const stamp = stamper(engine, listing);
      // An action may end or start while the board is read.
      const claimedBefore = this.claimed(by);
      const isFree = (task: Task): boolean => !isAmong(task, claimedBefore) && !isAmong(task, this.claimed(by));
      const mayFile = (task: Task): boolean => isFree(task) && this.isSettled(task);
      const isLooking = isLookOnly(engine, options.force);
      let view = await (isLooking ? look(engine, listing) : gather(engine, mayFile, listing));
      if (!isLooking && (await restoreBranches(engine.repository, view.tasks))) view = await gather(engine, mayFile);
      Object.assign(this, { view, listing, stamp });
      this.unsettled = new Set(view.tasks.filter((task) => !this.isSettled(task) && isFree(task)));
      return view;
    });
  }
}
