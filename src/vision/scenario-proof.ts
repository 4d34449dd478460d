// What a run of a scenario's test shows, and which files are that test.

import path from "node:path";
import { type ChangedFile, pathOf } from "../diff/change.ts";
import { dependencyChange, isDependencyFile } from "../diff/dependencies.ts";
import { definesGate, scriptsOf } from "../diff/gate-files.ts";
import type { Classify } from "../diff/test-files.ts";
import type { Reading } from "../ladder/reading.ts";
import { cannotRun, failureCount, isRed, ranNothing } from "../ladder/runs.ts";

/** The command judges what a program does, as in `app add 2 3 | grep 5`. The program is then the feature, and not the test. */
const JUDGES = /(^|[;&|(]\s*|\b(if|!)\s+)(grep|test|\[\[?|diff|cmp|jq)\s/;
const NAMED_AS_CHECK = /(?<![a-z])(tests?|specs?|checks?|verify|scenarios?|accept(ance)?)(?![a-z])/i;
const SCRIPT_RUNNER = /\b(npm|pnpm|yarn|bun|make|just|task|rake|uv|poetry|tox)\b/;
const RECIPES = /(^|\/)((GNUm|[Mm])akefile|\.?[Jj]ustfile|Taskfile\.ya?ml|Rakefile)$/;

/** Why a run on the code from before the feature shows nothing, as the rest of a sentence. */
export function whyNoFailure(reading: Reading, command: string): string | undefined {
  if (reading.overLimit) return reading.overLimit.why;
  if (!isRed(reading) && failureCount(reading) === 0) return ranNothing(reading) ? "runs no test" : "passes";
  if (ranNothing(reading)) return "runs no test";
  const isFeatureMissing = JUDGES.test(command) && !reading.timedOut && reading.exitCode !== undefined;
  return isFeatureMissing ? undefined : cannotRun(reading);
}

/** The command, with the package scripts that it calls. */
function spelledOut(command: string, manifest: string | undefined): string {
  const called = [...scriptsOf(manifest)].filter(
    ([name]) => SCRIPT_RUNNER.test(command) && command.split(/\s+/).includes(name),
  );
  return [command, ...called.map(([, line]) => line)].join("; ");
}

/** Whether the command names this file as its test, or a folder of tests that has it. */
export function namedAsTest(
  command: string,
  manifest: string | undefined,
  classify: Classify,
): (file: string) => boolean {
  const line = spelledOut(command, manifest);
  const words = (line.match(/"[^"]*"|'[^']*'|[^\s;&|()<>=]+/g) ?? []).map((word) =>
    path.posix.normalize(word.replace(/^["']|["']$|::.*$/g, "")).replace(/\/$/, ""),
  );
  return (file) => {
    const isTest = classify(file) !== "code";
    const asModule = file.replace(/\.py$/, "").replaceAll("/", ".");
    if (words.some((word) => word === file || file.endsWith(`/${word}`)))
      return isTest || !JUDGES.test(line) || NAMED_AS_CHECK.test(file);
    if (words.some((word) => `${word}.`.startsWith(`${asModule}.`))) return isTest || !JUDGES.test(line);
    if (isTest) return words.some((word) => file.startsWith(`${word}/`));
    // A recipe's lines are not read, so a script outside the source that is named as a check is taken for one.
    return /\b(make|just|task|rake|tox)\b/.test(line) && !/^(src|lib|app)\//.test(file) && NAMED_AS_CHECK.test(file);
  };
}

/** What goes onto the old code with a test: its files, and whatever else it needs to run at all. */
export function goesWithTest(
  files: readonly ChangedFile[],
  command: string,
  manifest: string | undefined,
  classify: Classify,
): ChangedFile[] {
  const isNamed = namedAsTest(command, manifest, classify);
  const needsManifests = SCRIPT_RUNNER.test(command) || dependencyChange(files).gained;
  return files.filter((change) => {
    const file = pathOf(change);
    if (classify(file) !== "code" || isNamed(file) || /(^|\/)\.gitignore$/.test(file)) return true;
    if (RECIPES.test(file)) return SCRIPT_RUNNER.test(command);
    return isDependencyFile(file) ? needsManifests || !change.before : definesGate(file);
  });
}
