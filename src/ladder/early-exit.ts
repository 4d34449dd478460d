// node:test calls a file passed when its process exits with 0 part-way. Only the file's text shows what never ran.

import { type ChangedFile, listed, pathOf } from "../diff/change.ts";
import { declaredTests } from "../diff/test-text.ts";
import type { MeasureState, RungResult } from "./measure-state.ts";
import { filesContaining } from "./read-diff.ts";
import type { Reading } from "./reading.ts";

const TEMPLATE = /`(?:\\.|[^`\\])*`/gs;
/** A string that is only the start of a test's name, as in `test("adds " + n)`. */
const COMPUTED_NAME = /(?<=\(\s*)(["'])(?:\\.|(?!\1)[^\\\n])*\1(?=\s*[^\s,)])/g;
/** Names that every reporter prints as they are written. */
const PLAIN_NAME = /^[\p{L}\d](?:[\p{L}\d_ ,.:'()-]{0,200}[\p{L}\d)])?(?<!\d ?ms\)?|\.[cm]?[jt]sx?)$/u;

/** The names of a run's tests and suites. Undefined where the runner is not Node, or does not name every test. */
function namesIn({ parts, failures }: Reading): Set<string> | undefined {
  const runners = parts.filter(({ tests }) => tests);
  if (runners.length === 0 || !runners.every(({ tool }) => ["TAP", "node:test", "JUnit"].includes(tool)))
    return undefined;
  if (runners.some(({ tool, counts, passed }) => tool !== "node:test" && passed.length < (counts?.passed ?? 0)))
    return undefined;
  const tests = [...runners.flatMap(({ passed, skipped }) => [...passed, ...skipped]), ...failures];
  return new Set(tests.flatMap(({ name }) => name.split(" > ")));
}

interface ReportedTests {
  reported: ReadonlySet<string>;
  /** Reported at base, and not with the change. */
  gone: ReadonlySet<string>;
  /** Files that were called passed without reporting a test. */
  hollow: readonly string[];
}

/** The tests at the end of a file that ran, which the run never got to. A file with no `before` is new. */
export function neverReached({ before, after }: ChangedFile, { reported, gone, hollow }: ReportedTests): string[] {
  if (!after?.text.includes("node:test")) return [];
  const code = after.text.replace(TEMPLATE, "``").replace(COMPUTED_NAME, "");
  const declared = declaredTests(code).filter((name) => PLAIN_NAME.test(name));
  const old = new Set(declaredTests(before?.text ?? ""));
  const unconditional = new Set(declaredTests((code.match(/^(?:test|it)\(.*/gm) ?? []).join("\n")));
  const last = declared.findLastIndex((name) => reported.has(name));
  const silent = hollow.includes(after.path);
  if (last < 0 && !silent) return [];
  const hasSuite = /^(?:describe|suite)\(/m.test(code);
  // Any other test may be missing because it is in a skipped suite, or behind a condition.
  const certain = (name: string): boolean => unconditional.has(name) || (silent && hasSuite);
  const due = (name: string): boolean =>
    gone.has(name) ? certain(name) || before?.blob === after.blob : certain(name) && !old.has(name);
  return declared.slice(silent ? 0 : last + 1).filter((name) => !reported.has(name) && due(name));
}

const LEAVES_TESTS_OUT = /--test-(name-pattern|skip-pattern|only)/;
const MAX_NAMES = 100;

/** Fails a run that passed its comparison although one of its files stopped before its last test. */
export async function refuseEarlyExits(state: MeasureState, run: RungResult): Promise<RungResult> {
  const { rung, baseline, reading, comparison } = run;
  const reported = namesIn(reading);
  const manifests = state.files.flatMap(({ after }) => (after?.path.endsWith("package.json") ? after.text : []));
  const filtered = [rung.run, state.rootManifest, ...manifests].some((text) => LEAVES_TESTS_OUT.test(text));
  if (comparison.outcome !== "passed" || !reported || filtered) return run;

  const gone = new Set([...(namesIn(baseline) ?? [])].filter((name) => !reported.has(name)));
  const changed = new Set(state.files.map(pathOf));
  const holders = await filesContaining(state.context.repository, state.change.commit, [...gone].slice(0, MAX_NAMES));
  const untouched = holders.filter(({ path }) => !changed.has(path)).map((one) => ({ before: one, after: one }));
  const tests = { reported, gone, hollow: reading.parts.flatMap(({ hollow }) => hollow) };
  const lost = [...state.files, ...untouched].flatMap((file) =>
    neverReached(file, tests).map((name) => `${pathOf(file)} > ${name}`),
  );
  if (lost.length === 0) return run;
  const sentence = `a test file ended early with the change, as it does on \`process.exit\`, and never reported ${listed(lost)}`;
  return { ...run, comparison: { ...comparison, outcome: "failed", sentence } };
}
