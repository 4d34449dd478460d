// Runs a scenario's test: at a commit, and on the code from before its feature.

import { pathOf } from "../diff/change.ts";
import { classifier } from "../diff/test-files.ts";
import { type JobContext, SetupFailed } from "../jobs/job.ts";
import { runLadder } from "../ladder/job/kind.ts";
import { commitWithFiles, readDiff } from "../ladder/read-diff.ts";
import type { Reading } from "../ladder/reading.ts";
import { whyNotPassing } from "../ladder/runs.ts";
import { treeOf } from "../system/commits.ts";
import { askGit } from "../system/git.ts";
import type { Repository } from "../system/repository.ts";
import { hash, oneLine, short, tail } from "../system/text.ts";
import type { Scenario } from "./file.ts";
import { goesWithTest, whyNoFailure } from "./scenario-proof.ts";
import type { Tested } from "./scores.ts";

interface Run {
  /** Why it is not a pass, as the rest of a sentence. */
  fault: string | undefined;
  output: string;
}

/** By tree and command. A test is asked for before a task, in its gate and after it lands, and need run only once for each tree. */
const runs = new Map<string, Run>();

/** Called when the loop rests, since the person may fix their machine meanwhile. */
export function forgetScenarioRuns(): void {
  runs.clear();
}

async function read(outer: JobContext, { id, test }: Scenario, commit: string, title: string): Promise<Reading> {
  const rung = { name: `scenario ${id}`, run: test, tests: true, cold: [] };
  // As the ladder's last rung, it gets what the earlier ones build.
  const context = { ...outer, settings: { ...outer.settings, verify: [...outer.settings.verify, rung] } };
  const [reading] = await runLadder(context, { commit, title, steps: [{ rung }] });
  if (!reading) throw new Error(`The ladder gave no reading for ${rung.name}`);
  return reading;
}

export async function runScenario(
  context: JobContext,
  scenario: Scenario,
  commit: string,
  title: string,
  isAfresh = false,
): Promise<Run> {
  const { setup, up } = context.settings;
  const key = hash(await treeOf(context.repository, commit), scenario.test, setup, up);
  const known = isAfresh ? undefined : runs.get(key);
  if (known) return known;
  let run: Run;
  try {
    const reading = await read(context, scenario, commit, title);
    run = { fault: whyNotPassing(reading), output: tail(reading.lastOutput, 3000) };
  } catch (error) {
    if (!(error instanceof SetupFailed)) throw error;
    run = { fault: `cannot run, since \`${error.step}\` fails`, output: error.message };
  }
  runs.set(key, run);
  return run;
}

export function manifestAt({ root }: Repository, commit: string): Promise<string | undefined> {
  return askGit(root, ["ls-tree", "--name-only", commit, "package.json"]).then(
    (found) => found && askGit(root, ["cat-file", "blob", `${commit}:package.json`]),
  );
}

interface Origin {
  /** The commit from before the feature. */
  before: string;
  /** Tests that other scenarios' tasks wrote. Under a command that runs every test, they would pass for this one's. */
  foreign: readonly string[];
}

/** Why the test as `commit` has it shows nothing on the code of `before`, as a sentence. */
async function whyNoProof(
  context: JobContext,
  scenario: Scenario,
  { before, foreign }: Origin,
  commit: string,
): Promise<string | undefined> {
  const { repository, settings } = context;
  const { files } = await readDiff(repository, before, commit);
  const manifest = await manifestAt(repository, commit);
  const testFiles = goesWithTest(files, scenario.test, manifest, classifier(settings.testFiles));
  const own = testFiles.filter((file) => !foreign.includes(pathOf(file)));
  const crossed = await commitWithFiles(repository, before, own);
  const title = "on the code from before its first task";
  // In a warm worktree, what was built from the new code would pass for the old.
  const reading = await read({ ...context, isCold: true }, scenario, crossed, title).catch(async (error: unknown) => {
    if (!(error instanceof SetupFailed) || error.step !== "setup") throw error;
    // A project's set-up may need code that was not there yet, so what it installs for the new code must do.
    await runLadder(context, { commit, title, steps: [] });
    return read({ ...context, settings: { ...settings, setup: undefined } }, scenario, crossed, title);
  });
  const why = whyNoFailure(reading, scenario.test);
  return (
    why &&
    `Its test shows nothing: on the code from before the feature (${short(before)}) it ${why}${why === "passes" ? " too" : ""}.`
  );
}

/** `isKnownProof`: it has failed on the old code as it is written now. */
export async function testScenario(
  context: JobContext,
  scenario: Scenario,
  origin: Origin,
  at: { commit: string; tree: string },
  isKnownProof: boolean,
): Promise<Tested> {
  const tested = { commit: at.commit, tree: at.tree, command: scenario.test };
  const { fault, output } = await runScenario(context, scenario, at.commit, "after the task");
  if (fault) return { ...tested, passes: false, isProof: false, why: `Its test ${fault}.`, output };
  const why = isKnownProof
    ? undefined
    : await whyNoProof(context, scenario, origin, at.commit).catch((error: unknown) =>
        error instanceof SetupFailed
          ? `Its test cannot run on the code from before the feature: ${oneLine(error.message, 300)}`
          : Promise.reject(error),
      );
  return { ...tested, passes: true, isProof: why === undefined, why };
}
