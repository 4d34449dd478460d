import path from "node:path";
import { listed, pathOf, subtract } from "../../diff/change.ts";
import { declaredTests } from "../../diff/test-text.ts";
import { saidOf } from "../../ladder/failures.ts";
import type { Failure, Reading } from "../../ladder/reading.ts";
import { type Crossing, rewritten, type TestChange, written } from "./crossing.ts";

/** Tools name a file from the project's root or from its package's, and go names only the package. */
function liesIn({ file }: Failure, changed: string): boolean {
  if (file === undefined) return false;
  const folder = path.posix.dirname(changed);
  return `/${changed}`.endsWith(`/${file}`) || `/${file}`.endsWith(`/${folder}`);
}

function names(failure: Failure, test: string): boolean {
  const label = failure.label.replace(/\[.*\]$/, "");
  const endsIn = (name: string): boolean => label.endsWith(name) && !/\w$/.test(label.slice(0, -name.length));
  return endsIn(test) || endsIn(test.replaceAll(" ", "_"));
}

/** The changed test files that a failure may come from. Where the runner gives no file, the test's name decides. */
function homesOf(failure: Failure, files: readonly TestChange[]): TestChange[] {
  if (failure.file !== undefined) {
    return files.filter(({ before, after }) => [before, after].some((one) => one && liesIn(failure, one.path)));
  }
  if (failure.kind !== "test") return [...files];
  const declares = (text = ""): boolean => declaredTests(text).some((name) => failure.label.includes(name));
  return files.filter(({ before, after }) => declares(before?.text) || declares(after?.text));
}

function isOldIn(failure: Failure, { before, after }: TestChange): boolean {
  const old = declaredTests(before?.text ?? "");
  const added = subtract(declaredTests(after?.text ?? ""), old, String);
  return old.some((name) => names(failure, name)) && !added.some((name) => names(failure, name));
}

/** Whether the change left an old test alone, and all that it may lean on. */
export function isUntouched(failure: Failure, crossing: Crossing): boolean {
  const files = rewritten(crossing);
  if (files.some(({ role }) => role !== "case")) return false;
  return failure.file === undefined ? files.length === 0 : homesOf(failure, files).length === 0;
}

/**
 * Why a test fails on the old code, having not failed at base. `written`: the change wrote or edited it.
 * `chance`: nothing about it differs from the baseline, so it is flaky. `other`: neither can be said.
 */
export function causeOnOldCode(failure: Failure, crossing: Crossing): "written" | "chance" | "other" {
  const files = written(crossing);
  const homes = homesOf(failure, files);
  if (failure.kind !== "test") return homes.length > 0 && !crossing.lacksPackages ? "written" : "other";
  if (crossing.lacksPackages && /cannot find (module|package)|no module named/i.test(failure.detail)) return "other";
  if (homes.some((home) => !isOldIn(failure, home))) return "written";
  const snapshots = crossing.tests.some(({ role, how }) => role === "snapshot" && how === "edited");
  if (/snapshot/i.test(failure.detail) || (snapshots && homes.length === 0)) return "other";
  if (homes.some(({ how }) => how === "edited")) return "written";
  // Tests that are driven by data change with their fixtures.
  if (files.some(({ role }) => role === "support")) return snapshots ? "other" : "written";
  // A new test that fails may leave a mess for the old ones in its file.
  const same = failure.file !== undefined && homes.length === 0 && !snapshots && crossing.carried.length === 0;
  return same && rewritten(crossing).length === 0 ? "chance" : "other";
}

/** A file that only imports the new code cannot load without it either, so some new test must have run. */
export function ranNoNewTest(base: Reading, change: Reading, crossing: Crossing): boolean {
  const files = written(crossing);
  if (rewritten(crossing).length > 0 || files.some(({ role }) => role !== "case")) return false;
  if (base.testsRun !== undefined && change.testsRun !== undefined) return change.testsRun <= base.testsRun;
  // Plain `go test` counts nothing, but its tests can only be declared in one way.
  const count = (text = ""): number => declaredTests(text).length;
  return files.every((file) => pathOf(file).endsWith(".go") && count(file.after?.text) <= count(file.before?.text));
}

const ABOUT_THE_CODE =
  /AssertionError|\bassert |\bexpect(ed)?\b|is not a function|has no attribute|does not provide an export|cannot import name/i;

/** Whether a failure is plainly about the old code, and not about a quick form that cannot run these tests at all. */
export function pointsAtTheCode({ kind, detail: own }: Failure, run: Reading, { code }: Crossing): boolean {
  const detail = own || run.lastOutput;
  if (ABOUT_THE_CODE.test(detail) && (kind === "test" || !/expect/i.test(detail))) return true;
  const missing = /(?:cannot find module|no module named|failed to load url) ['"]?([^'"\s]+)/i.exec(detail)?.[1] ?? "";
  const stem = (file: string): string | undefined =>
    file
      .replace(/\.([cm]?[jt]sx?|py)$/, "")
      .split(/[/.]/)
      .at(-1);
  return (
    !/test|spec/.test(missing.split("/").at(-1) ?? "") &&
    code.some((file) => !file.before && stem(pathOf(file)) === stem(missing))
  );
}

export function describeProof(failures: readonly Failure[]): string {
  const tests = failures.filter(({ kind }) => kind === "test");
  if (tests.length > 0)
    return `Proved: ${saidOf(tests, "fails on the old code and passes", "fail on the old code and pass")} with the change`;
  const files = listed(failures.map(({ file, label }) => file ?? label));
  return `Proved: ${files} cannot load on the old code, and the new tests pass with the change. No assertion ran on the old code`;
}

/** Why no run could prove this change, if that can be said before any. */
export function nothingToProve({ code, tests }: Crossing): string | undefined {
  if (code.length > 0) return undefined;
  return tests.length > 0 ? "the change has no code besides its tests" : "the change has no code";
}

export function whyUnproved(crossing: Crossing): string {
  if (crossing.inlineTests) return "its new tests are inside source files, so they cannot be run on the old code";
  if (written(crossing).length > 0) return "no new or edited test fails on the old code and passes with the change";
  if (crossing.tests.some(({ role }) => role === "snapshot")) return "a rewritten snapshot alone is not proof";
  return "the change adds no test, and turns no untouched failing test green";
}
