// What the verify gate adds for a task of the vision.

import type { Task } from "../board/task.ts";
import type { CommitRange } from "../diff/change.ts";
import { listed } from "../diff/change.ts";
import type { JobContext } from "../jobs/job.ts";
import { readDiff } from "../ladder/read-diff.ts";
import type { Measurement, Refusal } from "../ladder/verdict.ts";
import { VISION_FILE } from "../settings/vocabulary.ts";
import { loadVision, type Scenario, scenariosOf } from "./file.ts";
import { runScenario } from "./scenario-test.ts";
import { readScores, standingResult, trackOf } from "./scores.ts";

/** A failure must repeat, and must not happen at the base too. */
async function breaks(
  context: JobContext,
  scenario: Scenario,
  { base, commit }: CommitRange,
  doubts: string[],
): Promise<Refusal | undefined> {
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

/** A task's own scenarios may still fail: the work lands, and the claim stays unmet. Those that were proved may not. */
export async function withScenarios(
  context: JobContext,
  task: Task,
  change: CommitRange,
  measured: Measurement,
): Promise<Measurement> {
  if (measured.refusal) return measured;
  const { repository } = context;
  const scores = readScores(repository);
  const { files } = await readDiff(repository, change.base, change.commit);
  const edited = files.flatMap(({ before }) => before?.path ?? []);
  const sentences = [...measured.sentences];
  const reservations = [...measured.reservations];
  for (const scenario of scenariosOf(loadVision(repository.root))) {
    const track = trackOf(scores, scenario.id);
    const isOwn = task.content.scenarios?.includes(scenario.id);
    // A task that works towards a new wording of the scenario may have to break the old one.
    if (
      track?.tested?.isProof &&
      track.tested.command === scenario.test &&
      (!isOwn || standingResult(track, scenario))
    ) {
      const refusal = await breaks(context, scenario, change, reservations);
      if (refusal) return { ...measured, refusal };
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
  // A scenario has its own proof, and its own revisions where that is missing.
  return { ...measured, sentences, reservations, wantsTest: false };
}
