// The tick's dealings with the forge. Whatever goes wrong there is noted, and never stops local work.
import { hasOwnPull, isDelivered } from "../../board/pulls.ts";
import { type Delivered, deliver } from "../../deliveries/pull-request/deliver.ts";
import { draftReviews } from "../../draft-reviews/drafts.ts";
import { ForgeError, type Pull } from "../../forge/forge.ts";
import { Refused } from "../../jobs/hooks.ts";
import { Stopped } from "../../jobs/job.ts";
import { reportOnIssue } from "../../pulls/issue-reports.ts";
import { type Followed, followedPulls, followFeedback, followState } from "../../pulls/own-pulls.ts";
import type { ForgeContext } from "../../pulls/team.ts";
import { sweepIssues } from "../../sources/tracker/issues.ts";
import { EXIT, ExpectedError } from "../../system/errors.ts";
import { whileBaseMoves } from "../../system/fast-forward.ts";
import { oneLine } from "../../system/text.ts";
import { lockApprovals } from "../approval/approve.ts";
import { blockRefused } from "../approval/commit-hooks.ts";
import type { Approved } from "../approval/send-back.ts";
import { fetchBaseIfRewritten, fetchBaseIfStale } from "../base.ts";
import { updateCheckpoint } from "../checkpoint.ts";
import { approvedIn } from "../status/report.ts";
import { isInBatch } from "../status/view.ts";
import type { Round } from "./round.ts";

/** When this process last asked about each pull request that has ended. */
const askedAt = new Map<string | undefined, number>();

export class Sweeps {
  /** Only what the person must mend is worth a notification. */
  private readonly troubles = new Map<string, "notice" | "attention">();

  constructor(
    private readonly team: ForgeContext,
    private readonly round: Round,
  ) {}

  /** Undefined: the forge was in the way. */
  async attempt<T>(step: () => Promise<T>, about?: string): Promise<T | undefined> {
    try {
      return await step();
    } catch (error) {
      if (error instanceof Stopped) return undefined;
      const isTheTasks = about !== undefined && error instanceof ExpectedError && error.exitCode !== EXIT.wrong;
      if (!(error instanceof ForgeError || isTheTasks)) throw error;
      const isOutage = error instanceof ForgeError && error.exitCode === EXIT.later;
      const message = oneLine(`${about && !isOutage ? `${about}: ` : ""}${error.message} ${error.next}`, 1200);
      this.troubles.set(message, error.exitCode === EXIT.later ? "notice" : "attention");
      return undefined;
    }
  }

  /** Most pull requests are merged ones, and a busy loop ticks far more often than people comment on those. */
  private isDue({ own }: Followed): boolean {
    if (own.state !== "merged" && !(own.isBatch && own.state === "closed")) return true;
    if (Date.now() - (askedAt.get(own.url) ?? 0) < this.team.settings.poll) return false;
    askedAt.set(own.url, Date.now());
    return true;
  }

  /** Ahead of the writers, so that rework and new issues are worked on in the same tick. While the gate is closed, it only asks what has ended. */
  async listen(isIdle: boolean): Promise<void> {
    const { team, round } = this;
    await this.attempt(() => fetchBaseIfStale(team.engine));
    const followed = followedPulls(round.now.view.tasks, team.settings.followFor, Date.now()).filter((one) =>
      this.isDue(one),
    );
    const pulls = new Map<Followed, Pull | undefined>();
    for (const one of followed) pulls.set(one, await this.attempt(() => followState(team, one)));
    if (isIdle) return;
    if (followed.some(({ own }) => own.state === "open" && !own.isBatch))
      await this.attempt(() => fetchBaseIfRewritten(team.engine));
    await this.attempt(async () => sweepIssues(team, (await this.round.survey()).tasks));
    // Comments come before a push, or work that is known to be wrong would be pushed and then taken back.
    try {
      for (const [one, pull] of pulls)
        if (pull) await this.attempt(() => followFeedback(team, one, pull, this.round.isOpen));
    } finally {
      await this.deliverApproved();
    }
  }

  private async deliver(approved: Approved): Promise<Delivered | undefined> {
    try {
      return await whileBaseMoves(() => deliver(this.team, approved));
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      this.round.refusals++;
      return void blockRefused(this.team.engine, approved.task, error);
    }
  }

  private async deliverApproved(): Promise<void> {
    const { team } = this;
    const lock = lockApprovals(team.engine.repository);
    if (!lock) return;
    try {
      const view = await this.round.survey();
      for (const task of view.order) {
        const approved = task.folder === "5-in-review" && this.round.isSettled(task) && approvedIn(view, task);
        // In ship mode, and in a batch that is left from it, work has no pull request of its own unless it had one before.
        const isBatched = team.engine.settings.delivery === "ship" ? !hasOwnPull(task.record) : isInBatch(view, task);
        if (!approved || isBatched || isDelivered(approved.task.record) || !this.round.isOpen()) continue;
        const delivered = await this.attempt(() => this.deliver(approved), task.id);
        if (delivered) team.engine.emit({ type: "result", task: task.id, ...delivered });
      }
    } finally {
      lock.release();
    }
  }

  /** It calls no model, so it runs whatever has ended the tick's work. */
  async report(): Promise<void> {
    for (const task of this.round.now.view.tasks)
      if (task.record?.issue) await this.attempt(() => reportOnIssue(this.team, task));
  }

  async review(): Promise<void> {
    await this.attempt(() => draftReviews(this.team, this.round.now.view.tasks, this.round.isOpen));
  }

  /** Leaves this tick's troubles for the digest. */
  finish(): void {
    const { repository, emit } = this.team.engine;
    const troubles = [...this.troubles.keys()].slice(0, 10);
    const fresh = updateCheckpoint(repository, (checkpoint) => {
      const told = checkpoint.forgeTroubles ?? [];
      checkpoint.forgeTroubles = troubles.length > 0 ? troubles : undefined;
      return troubles.filter((trouble) => !told.includes(trouble));
    });
    for (const message of fresh) emit({ type: this.troubles.get(message) ?? "notice", message });
  }
}
