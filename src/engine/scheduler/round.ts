import { isDeepStrictEqual } from "node:util";
import { Unreadable } from "../../board/document.ts";
import { isOwnWrite } from "../../board/edit.ts";
import { type Listing, listTasks } from "../../board/listing.ts";
import { loadRecord } from "../../board/record.ts";
import { isVisionTask, type RecordedTask, type Task } from "../../board/task.ts";
import { currentTask, ensureRecord, withBoardLock } from "../../board/update.ts";
import { inProgressIds } from "../../memory/state.ts";
import { dailyCap } from "../calls/spend.ts";
import type { Engine } from "../engine.ts";
import { look, standingOf, type View } from "../status/view.ts";
import { bindPrerequisites } from "./bind.ts";
import { flow } from "./flow.ts";
import { gather } from "./gather.ts";
import { type Plan, plan } from "./plan.ts";
import { snapshot } from "./remember.ts";
import { boardStamp, sleepUntil } from "./sleep.ts";
import { standstill } from "./standstill.ts";

export interface TickOptions {
  /** Work outside the work window. */
  force: boolean;
  /** No tick follows it. */
  isLast: boolean;
  /** How long a file must have lain still before the loop touches it or spends an agent on it. */
  settleMs: number;
  /** Whether `--max-tasks` leaves room for this task. */
  mayTake(task: Task, advanced: readonly Task[]): boolean;
  /** Picks up edits to the settings. */
  reload?(): Promise<unknown>;
  /** The person has asked for a stop at the next boundary. */
  isStopping(): boolean;
  /** With this, the tick works on the vision's tasks and on no others. */
  turn?(round: Round): Promise<void>;
}

export interface Survey {
  view: View;
  plan: Plan;
  listing: Listing;
  /** The board's state when `view` was read: any other is news. */
  stamp: string;
}

const OVERTIME_MS = 30 * 60_000;

/** One tick's work on tasks, and what has come of it so far. */
export class Round {
  /** The tasks on which a step was taken. */
  readonly advanced: Task[] = [];
  /** How often a gate has said no for good. */
  refusals = 0;
  /** When a file that is being typed in will have lain still for long enough. */
  settlesAt: number | undefined;
  /** The board at the last `survey`. */
  now!: Survey;
  /** By the key of its record. */
  private readonly running = new Map<string, Task>();
  private isCrowded = false;
  private readonly tried = new Set<string>();

  constructor(
    readonly engine: Engine,
    readonly options: TickOptions,
    /** It only looks, and files nothing. */
    private readonly isIdle: boolean,
  ) {}

  readonly isSettled = (task: Task): boolean => {
    const { settleMs } = this.options;
    if (Math.abs(Date.now() - task.modifiedAt) >= settleMs || isOwnWrite(task)) return true;
    this.settlesAt = Math.min(this.settlesAt ?? Infinity, task.modifiedAt + settleMs);
    return false;
  };

  readonly isOpen = (): boolean =>
    !this.options.isStopping() && !standstill(this.engine, Date.now(), this.options.force);

  /** Steps 1 and 2, gather and plan: again after each task, since it may have filled a queue or freed a dependent. */
  readonly survey = (): Promise<View> => this.surveyFrom(listTasks(this.engine.place.dir));

  async surveyFrom(listing: Listing): Promise<View> {
    const { engine } = this;
    const stamp = boardStamp(engine, listing);
    // A task that is being worked on may change while the board is read.
    const busy = new Set<string | undefined>(this.running.keys());
    const mayFile = (task: Task): boolean => !busy.has(task.record?.key) && this.isSettled(task);
    let view = this.isIdle
      ? await look(engine.repository, engine.place, listing)
      : await gather(engine, mayFile, listing);
    if (!this.isIdle && bindPrerequisites(engine.place, view, mayFile))
      view = await look(engine.repository, engine.place);
    this.now = { view, listing, stamp, plan: plan(view, engine.settings, new Set(inProgressIds(engine.place))) };
    return view;
  }

  /** Whether a step may be tried on this task, beside the others that are about to have one. */
  mayTry(task: Task, others: readonly Task[] = []): boolean {
    return (
      !this.tried.has(task.path) && this.isSettled(task) && this.options.mayTake(task, [...this.advanced, ...others])
    );
  }

  /** Leaves a task alone for the rest of the tick, unless it moves to another folder. */
  setAside({ path }: Task): void {
    this.tried.add(path);
  }

  /** Takes tasks as far as they can go, side by side. It gives those on which a step was taken, as they are then. */
  async take(tasks: readonly Task[], mayGoOn: (task: Task) => boolean): Promise<(Task | undefined)[]> {
    const { view } = this.now;
    const waiting = [...tasks];
    const stepped: (Task | undefined)[] = [];
    const start = (): Promise<unknown> | undefined => {
      const task = waiting.shift();
      return task && this.takeOne(task, view, mayGoOn).then((after) => stepped.push(...after));
    };
    await this.flow(Math.min(tasks.length, this.engine.settings.limits.parallel ?? Infinity), start);
    return stepped;
  }

  /** Works through `most` tasks of a queue of the plan, `width` at a time. */
  async work(queue: "writes" | "checks", most: number, width: number): Promise<void> {
    // At the end of a tick the others wait for the slowest, so side by side it ends less often.
    const overtime = width > 1 && !this.options.isLast ? Date.now() + OVERTIME_MS : 0;
    let taken = 0;
    const start = (): Promise<unknown> | undefined => {
      const others = [...this.running.values()];
      if ((taken + others.length >= most && Date.now() > overtime) || !this.isOpen()) return undefined;
      const task = this.now.plan[queue].find((next) => this.mayTry(next, others) && !this.isRunning(next));
      if (!task) return undefined;
      this.setAside(task);
      return this.takeOne(task, this.now.view, this.isOpen).then((stepped) => {
        // Going from 2 to 3 is only the start of its check.
        taken += stepped.filter((after) => !(task.folder === "2-branched" && after?.folder === "3-checking")).length;
      });
    };
    await this.flow(width, start, overtime > 0);
  }

  private isRunning({ record }: Task): boolean {
    return record !== undefined && this.running.has(record.key);
  }

  /** The key of the task's record, unless another clone or the person got to its file first. */
  private claim(task: Task): string | undefined {
    const { place } = this.engine;
    try {
      return withBoardLock(place, () => ensureRecord(place, task));
    } catch (error) {
      if (error instanceof Unreadable) return undefined;
      throw error;
    }
  }

  /** Whether the facts on which a task was chosen still hold. If not, the next plan deals with it. */
  private async isAsPlanned(latest: RecordedTask, planned: Task, then: View): Promise<boolean> {
    if (isVisionTask(latest) !== isVisionTask(planned)) return false;
    if (latest.content.dependsOn.length + planned.content.dependsOn.length === 0) return true;
    const view = await look(this.engine.repository, this.engine.place);
    const task = view.tasks.find(({ record }) => record?.key === latest.record.key);
    if (!task || view.faults.has(task)) return false;
    const { unmet, builtOn } = standingOf(view, task);
    const trees = (works: typeof builtOn): string[] => works.map(({ tree }) => tree);
    return unmet.length === 0 && isDeepStrictEqual(trees(builtOn), trees(standingOf(then, planned).builtOn));
  }

  private async takeOne(task: Task, view: View, mayGoOn: (task: Task) => boolean): Promise<(Task | undefined)[]> {
    const { engine } = this;
    const capped = dailyCap(engine.repository, engine.settings.limits, Date.now());
    if (capped) throw capped;
    const key = this.claim(task);
    if (!key) {
      this.setAside(task);
      return [];
    }
    const tell = (): void => {
      this.isCrowded ||= this.running.size > 1;
      if (this.isCrowded) engine.emit({ type: "together", tasks: [...this.running.values()].map(({ id }) => id) });
    };
    this.running.set(key, task);
    tell();
    try {
      if (this.advanced.length > 0) await snapshot(engine);
      // A quiet tick never gets here, and need not load the stages.
      const { advance } = await import("../pipeline.ts");
      const { builtOn } = standingOf(view, task);
      const steps = await advance(engine, task, key, builtOn, async (latest) => {
        await this.options.reload?.();
        return mayGoOn(latest) && this.isSettled(latest) && this.isAsPlanned(latest, task, view);
      });
      const after = currentTask(engine.place, key);
      if (steps > 0) this.advanced.push({ ...task, record: after?.record ?? loadRecord(engine.place.stateDir, key) });
      else this.setAside(task);
      if (after?.record.blocked?.cause === "gate") this.refusals += 1;
      return steps > 0 ? [after] : [];
    } finally {
      this.running.delete(key);
      tell();
    }
  }

  /** With `watches`, a change on the board may fill a free place too. */
  private flow(width: number, start: () => Promise<unknown> | undefined, watches = false): Promise<void> {
    return flow({
      width,
      start,
      look: this.survey,
      news: watches ? (signal) => sleepUntil(this.engine, this.now.stamp, Infinity, signal) : undefined,
    });
  }
}
