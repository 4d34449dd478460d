// The tick's part in shipping: it forms a batch and has it written. From there `src/ship` takes it to production.
import { type Batch, isMergedPhase } from "../../board/shipping.ts";
import type { Task } from "../../board/task.ts";
import { ensureRecord, withBoardLock } from "../../board/update.ts";
import { moveBatch } from "../../deliveries/ship/phases.ts";
import { beginBatch, endBatch, enter, type Shipper, shippingOf } from "../../deliveries/ship/state.ts";
import type { ForgeContext } from "../../pulls/team.ts";
import { sweepIssues } from "../../sources/tracker/issues.ts";
import { dailyCap } from "../calls/spend.ts";
import { RetryLater, update } from "../engine.ts";
import { approvedIn } from "../status/report.ts";
import { awaitingRelease, isShippable, isUnplaced, mergedTasks, nextBatch } from "./next-batch.ts";
import type { Round } from "./round.ts";
import type { Sweeps } from "./sweeps.ts";
import { opensAt } from "./window.ts";

const CI_POLL_MS = 30_000;

export class Batches {
  /** A batch that was more than an attempt to write has come to its end. */
  hasEnded = false;
  private isForgeInTheWay = false;
  /** An agent is away. The members that are finished ship without the others. */
  private later: RetryLater | undefined;
  private readonly shipper: Shipper;

  constructor(
    private readonly team: ForgeContext,
    private readonly round: Round,
    private readonly sweeps: Sweeps,
  ) {
    this.shipper = {
      ...team,
      async survey() {
        const view = await round.survey();
        const approved = view.order.flatMap((task) => (task.folder === "5-in-review" && approvedIn(view, task)) || []);
        return { approved: new Map(approved.map((one) => [one.task.record.key, one])), merged: mergedTasks(view) };
      },
      followIssues: async () => sweepIssues(team, (await round.survey()).tasks),
      mayGoOn: () => this.mayGoOn(),
      noteRefusal: () => void round.refusals++,
    };
  }

  private get batch(): Batch | undefined {
    return shippingOf(this.team.engine).batch;
  }

  /** PAUSE is not asked: it winds down at the end of the batch. */
  private mayGoOn(): boolean {
    const { options, engine } = this.round;
    return !options.isStopping() && (options.force || opensAt(engine.settings.window, Date.now()) === undefined);
  }

  private async move(): Promise<void> {
    const { batch } = this;
    if (!batch || batch.phase === "writing") return;
    this.isForgeInTheWay = !(await this.sweeps.attempt(() => moveBatch(this.shipper).then(() => true)));
    const view = await this.round.survey();
    // A release that has left its own tasks as they were would only be made again.
    this.hasEnded ||= !this.batch && (batch.members.length > 0 || awaitingRelease(view).length === 0);
  }

  async finishMerged(): Promise<void> {
    if (this.batch && isMergedPhase(this.batch)) await this.move();
  }

  /** One batch's worth of work. False: shipping is stalled or off, so tasks may be written without it. */
  async ship(): Promise<boolean> {
    const { engine } = this.team;
    if (engine.settings.delivery !== "ship") return this.windUp();
    if (shippingOf(engine).halt) return false;
    // A batch whose tasks could take no step has set them aside, and must not keep the others waiting.
    while (!this.hasEnded && (this.batch || (await this.form())) && this.batch?.phase === "writing") {
      if (!(await this.write(this.batch))) return true;
      if (this.round.advanced.length > 0 || this.later) break;
    }
    await this.move();
    if (this.later) throw this.later;
    return !(shippingOf(engine).halt || this.batch?.waiting?.isForPerson || this.isForgeInTheWay);
  }

  /** Shipping was turned off with a batch under way. */
  private async windUp(): Promise<false> {
    const { batch } = this;
    if (batch && !isMergedPhase(batch))
      enter(this.team.engine, "dropping", { drop: { fate: "off", summary: "Shipping was turned off." } });
    await this.move();
    return false;
  }

  /** Of these tasks, the first ones that may be tried together. */
  private triable(tasks: readonly Task[], most: number): Task[] {
    const taken: Task[] = [];
    for (const task of tasks) if (taken.length < most && this.round.mayTry(task, taken)) taken.push(task);
    return taken;
  }

  private async form(): Promise<boolean> {
    const { round } = this;
    const { engine } = this.team;
    const { min, max } = engine.settings.ship.batch;
    if (!round.isOpen()) return false;
    const isFinishedOnly =
      nextBatch(round.now.view, round.now.plan, engine.settings, []).length > 0 && this.isAgentAway();
    // Twice a batch is enough to find company, and few enough that no plan is stale by its turn.
    const unplaced = (): Task[] =>
      isFinishedOnly ? [] : this.triable(round.now.plan.writes, 2 * max).filter(isUnplaced);
    for (let tasks = unplaced(); tasks.length > 0 && round.isOpen(); tasks = unplaced())
      await round.take(tasks.slice(0, max), (task) => round.isOpen() && isUnplaced(task));
    if (!round.isOpen()) return false;

    const { view, plan } = round.now;
    const unwritten = isFinishedOnly
      ? []
      : this.triable(
          [...plan.checks, ...plan.writes].filter((task) => !isUnplaced(task)),
          Infinity,
        );
    const chosen = nextBatch(view, plan, engine.settings, unwritten);
    // Files that are still being saved are the company that is coming.
    if (chosen.length < min && round.settlesAt !== undefined) return false;
    if (chosen.length + awaitingRelease(view).length + shippingOf(engine).owed.length === 0) return false;
    const members = chosen.map(({ task }) => ({
      id: task.id,
      key: withBoardLock(engine.place, () => ensureRecord(engine.place, task)),
    }));
    beginBatch(engine, chosen[0]?.subsystem ?? "", members);
    await round.survey();
    return true;
  }

  private isAgentAway(): boolean {
    const { repository, settings, cooldowns } = this.team.engine;
    return (
      dailyCap(repository, settings.limits, Date.now()) !== undefined ||
      [...cooldowns.values()].some(({ until }) => until > Date.now())
    );
  }

  /** Takes every member through its gates, and leaves behind those that did not get through. False: it was stopped. */
  private async write(batch: Batch): Promise<boolean> {
    const { round } = this;
    const { engine } = this.team;
    const isMember = ({ record }: Task): boolean => batch.members.some(({ key }) => key === record?.key);
    while (this.mayGoOn()) {
      const { writes, checks } = round.now.plan;
      const unwritten = this.triable(writes.filter(isMember), Infinity);
      // An app is checked for one task at a time.
      const next = unwritten.length > 0 ? unwritten : this.triable(checks.filter(isMember), 1);
      if (next.length === 0) break;
      try {
        await round.take(next, () => this.mayGoOn());
      } catch (error) {
        const view = await round.survey();
        const hasFinished = view.order.some((task) => isMember(task) && isShippable(view, round.now.plan, task));
        if (!(error instanceof RetryLater && hasFinished)) throw error;
        this.later = error;
        break;
      }
    }
    if (!this.mayGoOn()) return false;

    const { view, plan } = round.now;
    const finished = view.order.filter((task) => isMember(task) && isShippable(view, plan, task));
    const members = finished.map(({ id, record }) => ({ id, key: record?.key ?? "" }));
    for (const { key } of members) update(engine, key, () => ({ move: { from: "4-ready", to: "5-in-review" } }));
    if (members.length > 0) enter(engine, "combining", { members });
    else endBatch(engine);
    await round.survey();
    return true;
  }

  dueAt(now: number): number | undefined {
    const { batch, halt } = shippingOf(this.team.engine);
    if (!batch || halt) return undefined;
    const { poll } = this.team.settings;
    const { soakUntil = 0 } = batch.release ?? {};
    if (soakUntil > now) return soakUntil;
    const isBrief = batch.waiting?.isForPerson === false && this.mayGoOn();
    return now + (isBrief ? Math.min(poll, CI_POLL_MS) : poll);
  }
}
