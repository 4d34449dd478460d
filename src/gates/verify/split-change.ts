import { type ChangedFile, pathOf, subtract } from "../../diff/change.ts";
import { dependencyChange, isDependencyFile } from "../../diff/dependencies.ts";
import type { Classify, FileRole } from "../../diff/test-files.ts";
import { declaredTests, onlyGainsSnapshots, onlyGainsTests } from "../../diff/test-text.ts";

export interface TestChange extends ChangedFile {
  role: Exclude<FileRole, "code">;
  /** `moved` and `extended` leave the old tests as they were. */
  how: "added" | "moved" | "extended" | "edited" | "removed";
}

/** A change, split into its tests and its code, so that each can be run with the old version of the other. */
export interface SplitChange {
  tests: TestChange[];
  code: ChangedFile[];
  /** Manifests and lockfiles that go with the new tests, so that a missing package is never why they fail. */
  carried: ChangedFile[];
  /** Packages were added, but could not be carried without taking others from the old code. */
  lacksPackages: boolean;
  /** The change adds tests inside source files, which cannot be put on the old code. */
  inlineTests: boolean;
}

const PROSE = /(^|\/)(README|NOTES|CHANGELOG)[^/]*$/i;

export function splitChange(files: readonly ChangedFile[], classify: Classify): SplitChange {
  const tests: TestChange[] = [];
  const others: ChangedFile[] = [];
  for (const file of files.flatMap((one) => splitIfRoleChanges(one, classify))) {
    const role = classify(pathOf(file));
    if (role === "code") others.push(file);
    else if (!PROSE.test(pathOf(file))) tests.push({ ...file, role, how: howChanged(file, role) });
  }
  const { gained, lost } = dependencyChange(others);
  const carries = (file: ChangedFile): boolean => gained && !lost && isDependencyFile(pathOf(file));
  const rust = others.filter((file) => pathOf(file).endsWith(".rs"));
  const declared = (side: "before" | "after"): string[] =>
    rust.flatMap((file) => declaredTests(file[side]?.text ?? ""));
  return {
    tests,
    code: others.filter((file) => !carries(file)),
    carried: others.filter(carries),
    lacksPackages: gained && lost,
    inlineTests: subtract(declared("after"), declared("before"), String).length > 0,
  };
}

/** A test renamed to something that is not a test was removed. */
function splitIfRoleChanges({ before, after }: ChangedFile, classify: Classify): ChangedFile[] {
  if (!before || !after || classify(before.path) === classify(after.path)) return [{ before, after }];
  return [
    { before, after: undefined },
    { before: undefined, after },
  ];
}

function howChanged({ before, after }: ChangedFile, role: FileRole): TestChange["how"] {
  if (!before) return "added";
  if (!after) return "removed";
  if (before.blob === after.blob) return "moved";
  if (role === "case" && onlyGainsTests(before.text, after.text)) return "extended";
  return role === "snapshot" && onlyGainsSnapshots(before.text, after.text) ? "extended" : "edited";
}

/** The test files whose old tests were edited or removed. */
export function editedTests({ tests }: SplitChange): TestChange[] {
  return tests.filter(({ how }) => how === "edited" || how === "removed");
}

/** The test files that may hold a test which has never run on the old code. */
export function newTests({ tests }: SplitChange): TestChange[] {
  return tests.filter(({ how, role }) => role !== "snapshot" && how !== "moved" && how !== "removed");
}

export function reversed(files: readonly ChangedFile[]): ChangedFile[] {
  return files.map(({ before, after }) => ({ before: after, after: before }));
}
