import { isOwnWrite } from "../board/edit.ts";
import { type Listing, listTasks } from "../board/listing.ts";
import type { Task } from "../board/task.ts";
import { currentTask } from "../board/update.ts";
import { inProgressIds } from "../memory/state.ts";
import type { Engine } from "../stages/engine.ts";
import { dailyCap } from "../stages/spend.ts";
import { closure } from "./gate.ts";
import { gather } from "./gather.ts";
import { type Plan, plan } from "./plan.ts";
import { snapshot } from "./remember.ts";
import { boardStamp } from "./sleep.ts";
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

  readonly isOpen = (): boolean => !this.options.isStopping() && !closure(this.engine, Date.now(), this.options.force);

  /** Steps 1 and 2, gather and plan: again after each task, since it may have filled a queue or freed a dependent. */
  readonly survey = (): Promise<View> => this.surveyFrom(listTasks(this.engine.place.dir));

  async surveyFrom(listing: Listing): Promise<View> {
    const { engine } = this;
    const stamp = boardStamp(engine, listing);
    const view = this.isIdle
      ? await look(engine.repository, engine.place, listing)
      : await gather(engine, this.isSettled, listing);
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
    const { engine } = this;
    const capped = dailyCap(engine.repository, engine.settings.limits, Date.now());
    if (capped) throw capped;
    if (this.advanced.length > 0) await snapshot(engine);
    // A quiet tick never gets here, and need not load the stages.
    const { advance } = await import("../stages/advance.ts");
    const running = new Set(tasks);
    const tell = (): void =>
      void (tasks.length > 1 && engine.emit({ type: "together", tasks: [...running].map(({ id }) => id) }));
    const takeOne = async (task: Task): Promise<(Task | undefined)[]> => {
      const { builtOn } = standingOf(this.now.view, task);
      const { key, steps } = await advance(
        engine,
        task,
        builtOn,
        (latest) => mayGoOn(latest) && this.isSettled(latest),
      ).finally(() => {
        running.delete(task);
        tell();
      });
      const after = currentTask(engine.place, key);
      if (steps > 0) this.advanced.push(task);
      else this.setAside(task);
      if (after?.record.blocked?.cause === "gate") this.refusals += 1;
      return steps > 0 ? [after] : [];
    };
    tell();
    // One task's trouble must not cut off a sibling's paid run.
    const outcomes = await Promise.allSettled(tasks.map(takeOne));
    const stepped = outcomes.flatMap((outcome) => {
      if (outcome.status === "rejected") throw outcome.reason;
      return outcome.value;
    });
    await this.survey();
    return stepped;
  }

  /** Works through a queue of the plan, one task at a time. */
  async work(queue: "writes" | "checks", most: number): Promise<void> {
    for (let taken = 0; taken < most && this.isOpen(); ) {
      const task = this.now.plan[queue].find((next) => this.mayTry(next));
      if (!task) return;
      this.setAside(task);
      for (const after of await this.take([task], this.isOpen)) {
        // Going from 2 to 3 is only the start of its check.
        if (!(task.folder === "2-branched" && after?.folder === "3-checking")) taken += 1;
      }
    }
  }
}
