import { type ChangedFile, pathOf } from "../../diff/change.ts";
import { onlyRegistersTests } from "../../diff/cmake.ts";
import { dependencyChange, isDependencyFile } from "../../diff/dependencies.ts";
import type { Classify, FileRole } from "../../diff/test-files.ts";
import { onlyGainsSnapshots, onlyGainsTests } from "../../diff/test-text.ts";

export interface TestChange extends ChangedFile {
  role: Exclude<FileRole, "code">;
  /** `moved` and `extended` leave the old tests as they were. */
  how: "added" | "moved" | "extended" | "edited" | "removed";
  /** Set for tests inside a source file. Each `text` is then only the tests, and `after` has them on the old code. */
  inline?: {
    /** The last name in the file's module path. The root of a crate has none. */
    module: string | undefined;
    /** A test itself is new or changed, and not only a helper or an import. */
    writesTest: boolean;
    /** Puts the old tests on the new code. */
    undo: ChangedFile;
  };
}

/** What a change does to the tests inside its source files. */
export interface InlineTests {
  tests: TestChange[];
  /** The source files in which nothing but tests changed. */
  withoutCode: string[];
  /** Why no run of the tests can prove this change. */
  obstacle?: string | undefined;
}

/** A change, split into its tests and its code, so that each can be run with the old version of the other. */
export interface SplitChange {
  tests: TestChange[];
  code: ChangedFile[];
  /** What goes with the new tests: the manifests that install their packages, and the CMake lists that build them. */
  carried: ChangedFile[];
  /** Packages were added, but could not be carried without taking others from the old code. */
  lacksPackages: boolean;
}

const PROSE = /(^|\/)(README|NOTES|CHANGELOG)[^/]*$/i;

export function splitChange(files: readonly ChangedFile[], classify: Classify, inline?: InlineTests): SplitChange {
  const tests = [...(inline?.tests ?? [])];
  const others: ChangedFile[] = [];
  for (const file of files.flatMap((one) => splitIfRoleChanges(one, classify))) {
    const role = classify(pathOf(file));
    if (role === "code") others.push(file);
    else if (!PROSE.test(pathOf(file))) tests.push({ ...file, role, how: howChanged(file, role) });
  }
  const { gained, lost } = dependencyChange(others);
  const carries = (file: ChangedFile): boolean =>
    (gained && !lost && isDependencyFile(pathOf(file))) || onlyRegistersTests(file, classify);
  return {
    tests,
    code: others.filter((file) => !carries(file) && !inline?.withoutCode.includes(pathOf(file))),
    carried: others.filter(carries),
    lacksPackages: gained && lost,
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

/** The changes that put the old tests back on the new code. */
export function reversed(files: readonly TestChange[]): ChangedFile[] {
  return files.map(({ before, after, inline }) => inline?.undo ?? { before: after, after: before });
}
