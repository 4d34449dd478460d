// The gate that a task of the vision passes after the ladder: the tests of the scenarios.

import type { GateResult } from "../board/run.ts";
import type { Task } from "../board/task.ts";
import type { CommitRange } from "../diff/change.ts";
import { listed } from "../diff/change.ts";
import type { Part } from "../engine/calls/prompt.ts";
import { jobContext } from "../engine/engine.ts";
import type { Gate } from "../engine/feature.ts";
import type { JobContext } from "../jobs/job.ts";
import { readDiff } from "../ladder/read-diff.ts";
import type { VerifyRefusal } from "../ladder/verdict.ts";
import type { Settings } from "../settings/schema.ts";
import { readBranch } from "../system/refs.ts";
import { fenced, hash } from "../system/text.ts";
import { requireFree } from "./branch.ts";
import { loadVision, type Scenario, scenariosOf } from "./file.ts";
import { scenarioIds, VISION_BRANCH, VISION_FILE } from "./names.ts";
import { runScenario } from "./scenario-test.ts";
import { readScores, standingResult, trackOf } from "./scores.ts";

interface ScenariosTested extends GateResult {
  sentences: string[];
  reservations: string[];
}

/** A failure must repeat, and must not happen at the base too. */
async function breaks(
  context: JobContext,
  scenario: Scenario,
  { base, commit }: CommitRange,
  doubts: string[],
): Promise<VerifyRefusal | undefined> {
  const { id, test } = scenario;
  if (!(await runScenario(context, scenario, commit, "with the change")).fault) return undefined;
  const { fault, output } = await runScenario(context, scenario, commit, "again with the change", true);
  if (!fault) return void doubts.push(`The test of the scenario ${id} failed, then passed when run again`);
  if ((await runScenario(context, scenario, base, "at base", true)).fault)
    return void doubts.push(`The test of the scenario ${id} now fails, with or without the change`);
  return {
    summary: `It breaks the scenario ${id}, whose test passed before and now ${fault}`,
    details: `$ ${test}\n\n${output}`,
    repairable: true,
  };
}

/** A task's own scenarios may still fail: the work lands, and the claim stays unmet. A scenario that was proved may not fail. */
async function testScenarios(
  context: JobContext,
  task: Task,
  change: CommitRange,
): Promise<Omit<ScenariosTested, "key">> {
  const { repository } = context;
  const scores = readScores(repository);
  const { files } = await readDiff(repository, change.base, change.commit);
  const edited = files.flatMap(({ before }) => before?.path ?? []);
  const sentences: string[] = [];
  const reservations: string[] = [];
  for (const scenario of scenariosOf(loadVision(repository.root))) {
    const track = trackOf(scores, scenario.id);
    const isOwn = scenarioIds(task).includes(scenario.id);
    // A task that works towards a new wording of the scenario may have to break the old one.
    if (
      track?.tested?.isProof &&
      track.tested.command === scenario.test &&
      (!isOwn || standingResult(track, scenario))
    ) {
      const refusal = await breaks(context, scenario, change, reservations);
      if (refusal) return { sentences, reservations, refusal };
      const own = track.files.filter((file) => edited.includes(file));
      if (own.length > 0)
        reservations.push(`It edits the test of the scenario ${scenario.id}, which had passed: ${listed(own)}`);
    }
    if (!isOwn) continue;
    const before = await runScenario(context, scenario, change.base, "before the task");
    const after = await runScenario(context, scenario, change.commit, "with the change");
    sentences.push(
      `scenario ${scenario.id}: its test ${before.fault ? "did not pass" : "passed"} before the task, and ${after.fault ?? "passes"} with the change`,
    );
  }
  if (files.some(({ before, after }) => [before?.path, after?.path].includes(VISION_FILE)))
    reservations.push(`It edits ${VISION_FILE}, which is yours alone, so that edit does not land`);
  return { sentences, reservations };
}

export function describeScenario({ id, description, rubric, test }: Scenario): string {
  return fenced(
    [`Scenario: ${id}`, description, `Rubric: ${rubric}`, `Test command: ${test}`].filter(Boolean).join("\n"),
  );
}

function ownScenarios(root: string, task: Task): Scenario[] {
  const own = scenarioIds(task);
  return scenariosOf(loadVision(root)).filter(({ id }) => own.includes(id));
}

/** The file is read for each prompt, so that the person's edits reach the next agent. */
function scenariosPart(root: string, task: Task): Part {
  const own = scenarioIds(task).length ? ownScenarios(root, task) : [];
  const how = `The owner wrote these, and nobody else may change them or ${VISION_FILE}. The loop runs each test command in a fresh checkout. It must pass once the scenario is built, and fail on the code from before, so the tests that it names must exist and assert the behaviour. Another agent then scores the work against the rubric. This task may be only one step towards that.`;
  return ["The scenarios that the task advances", own.length > 0 && [how, ...own.map(describeScenario)].join("\n\n")];
}

const keyOf = ({ setup, up, copy }: Settings, task: Task): string => hash(scenarioIds(task), setup, up, copy);

export const scenarioGate: Gate<ScenariosTested> = {
  name: "scenarios",
  key: keyOf,
  brief: ({ repository }, task) => scenariosPart(repository.root, task),

  async prepare(engine, task, run) {
    const tip = await readBranch(engine.repository, VISION_BRANCH);
    if (tip) requireFree(tip);
    const own = ownScenarios(engine.repository.root, task);
    for (const scenario of run.writes === 0 ? own : []) {
      engine.emit({ type: "step", task: task.id, step: `testing the scenario ${scenario.id} before the task` });
      await runScenario(jobContext(engine, task), scenario, run.base, "before the task");
    }
  },

  async judge(engine, { settings, task, run, work }) {
    const result = await testScenarios(jobContext(engine, task), task, { base: run.base, commit: work.commit });
    for (const message of result.refusal ? [result.refusal.summary] : result.sentences)
      engine.emit({ type: "result", task: task.id, good: !result.refusal, message });
    return { ...result, key: keyOf(settings, task) };
  },

  report: (_, result) => ({ measured: result?.sentences, reservations: result?.reservations }),
};
