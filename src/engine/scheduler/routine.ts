// The two kinds of entry in the schedule: a routine does background work, and a queue offers tasks to the pipeline.

import type { Task } from "../../board/task.ts";
import type { ExpectedError } from "../../system/errors.ts";
import type { Engine, Project } from "../engine.ts";
import type { TaskOrder } from "../status/order.ts";
import type { View } from "../status/view.ts";

/** The parts of a tick, in order. */
export const PHASES = [
  /** What must not be left halfway, such as a deploy. Nothing else starts meanwhile. */
  "finish",
  /** Asking the outside world for news, with no agent. Nothing else starts meanwhile. */
  "listen",
  /** Acting on that news. It does not wait for a free place, and tasks may start beside it. */
  "respond",
  /** The queues, and routines that build on them. Nothing else starts while one of those routines runs. */
  "work",
  /** Once no task is left to start, in a free place. */
  "wrap-up",
] as const;

/** All that a plan is made from, as plain data. */
export interface Moment {
  project: Project;
  view: View;
  order: TaskOrder;
  now: number;
  /** The tasks that are in the pipeline. */
  running: readonly Task[];
  /** The work window is open, and nobody has asked for a stop. */
  isInHours: boolean;
  /** So it is, and there is no PAUSE file. */
  isOpen: boolean;
  /** Nothing may start and nothing is under way, so the loop files nothing. */
  isLookOnly: boolean;
  /** The daily cap, if it is reached. */
  cap?: ExpectedError;
  isAgentAway: boolean;
  /** A strike or a rejection has not yet been looked at for a rule. */
  hasIncidents: boolean;
  /** The files that are still being typed in. */
  unsettled: ReadonlySet<Task>;
  /** What `--max-tasks` allows, and the tasks that have been counted against it. */
  maxTasks: number;
  worked: ReadonlySet<string>;
  tick: TickLog;
}

/** What has happened in a tick so far. */
export interface TickLog {
  /** The routines that have run, each with the `id` that it was due for. */
  done: Set<string>;
  /** By queue: the keys of the tasks that it has started. */
  started: Map<string, Set<string>>;
  /** The routines and queues that have moved work on, and those that the forge has failed. */
  progressed: Set<string>;
  failed: Set<string>;
  /** The paths of tasks on which no step could be taken. They are left alone, so that the loop cannot spin. */
  setAside: Set<string>;
  /** No task starts after an error, and those that are running finish. */
  error?: ExpectedError;
}

export function newTickLog(): TickLog {
  return { done: new Set(), started: new Map(), progressed: new Set(), failed: new Set(), setAside: new Set() };
}

export interface Due {
  /** A routine runs once in a tick for each id. */
  id?: string;
  /** What it will do, for `tick --dry-run`, with further lines that take a look at git. */
  summary?: string;
  details?(): Promise<string[]>;
  /** The tasks that a routine of the phase "respond" will change. No one else touches them until it has ended. */
  claims?: Task[];
  /** What it can only wait for. */
  waitsFor?: string;
}

export interface RoutineContext {
  engine: Engine;
  /** What the routine was found due on, and the board at that moment. */
  moment: Moment;
  view: View;
  /** The board as it is now. */
  refresh(): Promise<View>;
  /** Whether this routine may change the task: its file lies still, and no one else has claimed it. */
  owns(task: Task): boolean;
  isOpen(): boolean;
  isInHours(): boolean;
  /** Runs a step whose failure at the forge is noted in the digest, and stops nothing else. `about` is a task's id. */
  attempt<T>(step: () => Promise<T>, about?: string): Promise<T | undefined>;
  /** Asks the sources of tasks again, since one may have withdrawn a task meanwhile. */
  askSources(): Promise<void>;
  /** A gate has said no for good, so the command will exit with 1. */
  noteRefusal(): void;
}

export interface Routine {
  name: string;
  phase: (typeof PHASES)[number];
  /** It only looks for news, which is no work in itself. */
  isPoll?: boolean;
  /** It makes tasks, and withdraws them. */
  isSource?: boolean;
  /** A pure function. Undefined: it has nothing to do now. */
  due(moment: Moment): Due | undefined;
  /** True: it has moved work on, so another tick should follow at once. */
  run(context: RoutineContext): Promise<unknown>;
  /** When it wants to run again, if it last could at `since`. */
  wakeAt?(project: Project, since: number, isInHours: boolean): number | undefined;
}

export interface Offer {
  tasks: Task[];
  /** How many tasks may be running for these to start. Default: `limits.parallel`, or 1. */
  width?: number;
  /** A task leaves the pipeline once this is true of it. */
  until?(task: Task): boolean;
  /** They belong to work that goes on under PAUSE. */
  ignoresPause?: boolean;
  /** No later queue may start a task. */
  isOnly?: boolean;
}

export interface TaskQueue {
  name: string;
  /** A pure function. */
  offer(moment: Moment): Offer | undefined;
}
