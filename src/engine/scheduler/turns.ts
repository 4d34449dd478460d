// The tick's part in a vision: one turn, which takes one task from the plan to the branch.
import { isHandedOver, isInLoopsCourt } from "../../board/folders.ts";
import { isInFlight, isVisionTask, type Task } from "../../board/task.ts";
import { Refused } from "../../jobs/hooks.ts";
import { Stopped } from "../../jobs/job.ts";
import { VISION_FILE } from "../../settings/vocabulary.ts";
import { EXIT } from "../../system/errors.ts";
import type { Branch } from "../../system/refs.ts";
import { hash } from "../../system/text.ts";
import { openBranch, requireFree } from "../../vision/branch.ts";
import { needsOnlyJudging } from "../../vision/check-plan.ts";
import { visionContext } from "../../vision/context.ts";
import { loadVision, type Scenario, scenariosOf } from "../../vision/file.ts";
import { judge } from "../../vision/judge.ts";
import { forgetDiscarded, land, settleLanding } from "../../vision/land.ts";
import { planVision } from "../../vision/plan.ts";
import { revise } from "../../vision/revise.ts";
import { forgetScenarioRuns, runScenario } from "../../vision/scenario-test.ts";
import { barOf, readScores, standingResult, trackOf } from "../../vision/scores.ts";
import { makePendingTasks, openTasks } from "../../vision/tasks.ts";
import { blockRefused } from "../approval/commit-hooks.ts";
import { FatalError } from "../engine.ts";
import { heldFromApproval } from "../status/report.ts";
import { standingOf } from "../status/view.ts";
import type { Round } from "./round.ts";

/** Each edit of a scenario pays for new planning, scoring and revisions, so an agent that keeps editing must be stopped. */
const MOST_EDITS = 10;

/** It lasts for one `vision run`. */
export class Turns {
  private isFirst = true;
  /** In how many turns the scenarios changed while agents were at work. */
  private edits = 0;
  /** What this run has said, or has tried in vain and must not pay for again. */
  private readonly spent = new Set<string>();

  async take(round: Round): Promise<void> {
    if (!round.isOpen()) return;
    const wording = (): string => hash(scenariosOf(loadVision(round.engine.repository.root)));
    try {
      const before = wording();
      await this.turn(round);
      if (wording() !== before && ++this.edits >= MOST_EDITS)
        throw new FatalError(
          `${VISION_FILE} has changed during ${MOST_EDITS} turns of this run, which is the limit.`,
          "If an agent is editing it, put it right and stop that. Then run this again.",
          EXIT.refused,
        );
    } catch (error) {
      if (!(error instanceof Stopped)) throw error;
    }
    await round.survey();
    if (round.advanced.length === 0) forgetScenarioRuns();
  }

  private async turn(round: Round): Promise<void> {
    const { engine } = round;
    const tip = await this.settle(round);
    if (!round.isOpen()) return;
    const vision = loadVision(engine.repository.root);
    await planVision(engine, vision, tip, round.now.view.tasks, this.isFirst);
    this.isFirst = false;
    if (makePendingTasks(engine.place)) await round.survey();

    const scenarios = scenariosOf(vision);
    for (
      let task = this.next(round, scenarios);
      task && round.advanced.length === 0;
      task = this.next(round, scenarios)
    ) {
      requireFree(tip);
      const context = { ...visionContext(engine), task: task.id };
      for (const scenario of isInFlight(task)
        ? []
        : scenarios.filter(({ id }) => task.content.scenarios?.includes(id))) {
        engine.emit({ type: "step", task: task.id, step: `testing the scenario ${scenario.id} before the task` });
        await runScenario(context, scenario, tip.commit, "before the task");
      }
      // Through its UI check too, since the next task starts from where this one lands.
      for (let now: Task | undefined = task; now && isInLoopsCourt(now.folder); ) {
        const [after]: (Task | undefined)[] = await round.take([now], round.isOpen);
        now = round.now.plan.visions.find(({ path }) => path === after?.path);
      }
    }
    if (round.advanced.length > 0) await this.settle(round);
  }

  private next(round: Round, scenarios: readonly Scenario[]): Task | undefined {
    const isWanted = ({ id, content: { scenarios: tags = [] } }: Task): boolean => {
      const unknown = tags.filter((tag) => !scenarios.some((scenario) => scenario.id === tag));
      const isOrphan = unknown.length > 0 && unknown.length === tags.length;
      const message = `${VISION_FILE} has no scenario ${unknown.join(" or ")}${isOrphan ? ", so this task waits. Correct its `scenarios`, or move it to 9-abandoned" : ""}.`;
      if (unknown.length > 0 && !this.spent.has(id + message))
        round.engine.emit({ type: "attention", task: id, message });
      this.spent.add(id + message);
      return !isOrphan;
    };
    const task = round.now.plan.visions.find((one) => isWanted(one) && round.mayTry(one));
    // One that is being typed in keeps its place in the order.
    return round.isOpen() && round.settlesAt === undefined ? task : undefined;
  }

  /** Lands what is finished, judges what has landed, and makes the revisions that follow. It gives the branch's tip. */
  private async settle(round: Round): Promise<Branch> {
    const { engine } = round;
    const { repository } = engine;
    loadVision(repository.root);
    let tip = await openBranch(engine);
    await settleLanding(engine, tip);
    await forgetDiscarded(engine, tip);
    makePendingTasks(engine.place);
    const view = await round.survey();
    for (const task of view.order.filter(
      (one) => isVisionTask(one) && isHandedOver(one.folder) && round.isSettled(one),
    )) {
      const { record } = task;
      const { ruling } = standingOf(view, task);
      if (!record || record.merged || record.folder !== task.folder || !ruling || heldFromApproval(view, task))
        continue;
      const branch = view.branches.get(record.branch?.name ?? "");
      if (!branch) continue;
      try {
        await land(engine, { task: { ...task, record }, ruling, branch }, tip);
      } catch (error) {
        if (!(error instanceof Refused)) throw error;
        blockRefused(engine, { ...task, record }, error);
      }
      tip = await openBranch(engine);
    }

    const { tasks } = await round.survey();
    for (const scenario of scenariosOf(loadVision(repository.root))) {
      if (!round.isOpen()) break;
      await this.judge(round, scenario, tip, tasks);
      revise(engine, scenario, tip.tree, tasks);
    }
    makePendingTasks(engine.place);
    await round.survey();
    return tip;
  }

  private async judge({ engine }: Round, scenario: Scenario, tip: Branch, tasks: readonly Task[]): Promise<void> {
    const scores = readScores(engine.repository);
    const track = trackOf(scores, scenario.id);
    const { before, touched } = track ?? {};
    if (!track || before === undefined || touched === undefined) return;
    // After an edit it is planned first, and judged once that work has landed or cannot.
    if (barOf(track.scenario) !== barOf(scenario) && !needsOnlyJudging(scores, scenario)) return;
    const isLapsed = !standingResult(track, scenario) && track.results.at(-1)?.touched === touched;
    if (isLapsed && openTasks(tasks, scenario.id).some(({ folder }) => folder < "6")) return;
    const attempt = hash(scenario, touched);
    if (!this.spent.has(attempt) && !(await judge(engine, { ...track, before, touched }, scenario, tip, this.isFirst)))
      this.spent.add(attempt);
  }
}
