// Judges one scenario at the tip of the branch: first its test, and then its score.

import path from "node:path";
import { classifier } from "../diff/test-files.ts";
import { diffParts } from "../engine/calls/diff-parts.ts";
import { bullets } from "../engine/calls/prompt.ts";
import type { Engine } from "../engine/engine.ts";
import { readDiff } from "../ladder/read-diff.ts";
import type { Branch } from "../system/refs.ts";
import { fenced, oneLine, plural } from "../system/text.ts";
import { SCORE } from "./answers.ts";
import { askTwice, VISION, visionContext } from "./context.ts";
import type { Scenario } from "./file.ts";
import { describeScenario } from "./gate.ts";
import { goesWithTest } from "./scenario-proof.ts";
import { manifestAt, testScenario } from "./scenario-test.ts";
import {
  criteriaHash,
  readScores,
  type ScenarioResult,
  standingResult,
  standingTest,
  type Tested,
  type Track,
  trackOf,
  updateScores,
} from "./scores.ts";

/** A track whose first task has landed. */
type StartedTrack = Track & { before: string; touched: string };

/** A proof stands while nothing that the test is made of has been edited or removed. */
async function isStillProof(
  { repository, settings }: Engine,
  { tested, touched, files: own }: StartedTrack,
  scenario: Scenario,
  tip: Branch,
): Promise<boolean> {
  if (!tested?.isProof || tested.command !== scenario.test || touched === tip.commit) return false;
  const { files } = await readDiff(repository, tested.commit, tip.commit);
  const classify = classifier(settings.testFiles);
  const testFiles = goesWithTest(files, scenario.test, await manifestAt(repository, tip.commit), classify);
  return testFiles.every(({ before }) => !before || (classify(before.path) === "case" && !own.includes(before.path)));
}

/** Whether the command names the file, by its path or as a module. */
function isNamedIn(command: string, file: string): boolean {
  return command.includes(path.posix.parse(file).name);
}

async function testAtTip(engine: Engine, track: StartedTrack, scenario: Scenario, tip: Branch): Promise<Tested> {
  engine.emit({ type: "step", task: VISION, step: `testing the scenario ${scenario.id}` });
  const { landings } = readScores(engine.repository);
  const testsOf = (isOwn: boolean): string[] =>
    landings.flatMap(({ scenarios, tests }) => (scenarios.includes(scenario.id) === isOwn ? tests : []));
  const own = testsOf(true);
  const origin = {
    before: track.before,
    foreign: testsOf(false).filter((file) => !own.includes(file) && !isNamedIn(scenario.test, file)),
  };
  const isKnownProof = await isStillProof(engine, track, scenario, tip);
  const tested = await testScenario(visionContext(engine), scenario, origin, tip, isKnownProof);
  updateScores(engine.repository, (scores) => Object.assign(trackOf(scores, scenario.id) ?? {}, { tested }));
  return tested;
}

type Scored = Pick<ScenarioResult, "score" | "reasons" | "bugs">;

/** The scorer is not told the threshold, which would bias its score. */
async function score(
  engine: Engine,
  track: StartedTrack,
  scenario: Scenario,
  tip: Branch,
): Promise<Scored | { failure: string }> {
  engine.emit({ type: "step", task: VISION, step: `scoring the scenario ${scenario.id}` });
  const diff = await diffParts(engine.repository, track.before, tip.commit);
  const bugs = track.results.findLast((result) => result.score !== undefined)?.bugs ?? [];
  const reply = await askTwice(engine, {
    role: "scorer",
    commit: tip.commit,
    tree: tip.tree,
    variables: { FOLDLOOP_SCENARIO: scenario.id },
    files: diff.files,
    parts: [
      ["The scenario", describeScenario(scenario)],
      [
        "What the loop measured",
        "Its test passes here, and fails on the code from before the feature. The diff below is from that code.",
      ],
      ["Bugs that were found last time, and may have been mended", bugs.length > 0 && fenced(bullets(bugs))],
      ...diff.parts,
    ],
    form: SCORE,
  });
  if ("failure" in reply) return reply;
  const { answer } = reply;
  return {
    score: answer.score,
    reasons: oneLine(answer.reasons, 4000),
    bugs: answer.bugs.slice(0, 30).flatMap((bug) => oneLine(bug, 1000) || []),
  };
}

/**
 * False: the scorer could not run, so there is no result. With `isFresh`, a test that was no proof runs again, since
 * the machine may have been fixed.
 */
export async function judge(
  engine: Engine,
  track: StartedTrack,
  scenario: Scenario,
  tip: Branch,
  isFresh: boolean,
): Promise<boolean> {
  const { id, threshold } = scenario;
  const known = standingTest(track, scenario, tip.tree);
  const tested = known && (known.isProof || !isFresh) ? known : await testAtTip(engine, track, scenario, tip);
  if (standingResult(track, scenario)?.isProof === tested.isProof) return true;
  const scored: Scored | { failure: string } = tested.isProof
    ? await score(engine, track, scenario, tip)
    : { reasons: tested.why ?? "", bugs: [] };
  if ("failure" in scored) {
    engine.emit({
      type: "attention",
      message: `The scenario ${id} stays unmet, since the scorer could not run, twice: ${scored.failure}`,
    });
    return false;
  }
  const { passes: testPassed, isProof } = tested;
  const result = {
    commit: tip.commit,
    at: Date.now(),
    bar: criteriaHash(scenario),
    threshold,
    touched: track.touched,
    testPassed,
    isProof,
    ...scored,
  };
  updateScores(engine.repository, (scores) => {
    const stored = trackOf(scores, id);
    if (stored) Object.assign(stored, { scenario, results: [...stored.results, result] });
  });
  const isMet = (scored.score ?? -1) >= threshold;
  const bugs = scored.bugs.length > 0 ? `, with ${plural(scored.bugs.length, "bug")}` : "";
  const how = scored.score === undefined ? scored.reasons : `It scores ${scored.score}${bugs}, and needs ${threshold}.`;
  engine.emit({ type: "result", task: VISION, good: isMet, message: `${id} is ${isMet ? "met" : "not met"}. ${how}` });
  return true;
}
