import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { compare } from "../../src/ladder/compare.ts";
import { readRun } from "../../src/ladder/output/read.ts";

export const FIXTURES = path.join(import.meta.dirname, "fixtures");

export function fixture(file) {
  return readFileSync(path.join(FIXTURES, file), "utf8");
}

/** Reads `output` as if a rung had printed it in a fresh worktree that holds `files`. /repo stands for that worktree. */
export async function read(output, exitCode, { files = {}, report = undefined, ...rest } = {}) {
  const folder = mkdtempSync(path.join(tmpdir(), "foldloop-read-"));
  const root = path.join(folder, "work tree");
  try {
    mkdirSync(root);
    for (const [name, text] of Object.entries({ ...files, "../output": output })) {
      mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
      writeFileSync(path.join(root, name), text.replace(/\/repo(\/base|\/head)?\b/g, root));
    }
    const reportFile = report && path.join(root, report);
    return await readRun({
      outputFile: path.join(folder, "output"),
      reportFile,
      exitCode,
      timedOut: false,
      root,
      ...rest,
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function readVariant(name, state, options = {}) {
  const { command, runs } = JSON.parse(fixture(`variants/${name}.json`));
  return read(runs[state].output.join("\n"), runs[state].exit, { command, ...options });
}

export function judge(base, change, options = {}) {
  return compare(base, change, { tests: true, renames: new Map(), ...options });
}

export const labels = (failures) => failures.map(({ label }) => label);

/** A JUnit report of `[file, name, "passed" | "failed" | "skipped"]`. */
export function junit(tests) {
  const body = { passed: "", failed: '<failure message="no"/>', skipped: "<skipped/>" };
  const cases = tests.map(
    ([file, name, status]) => `<testcase classname="${file}" name="${name}">${body[status]}</testcase>`,
  );
  return `<testsuites><testsuite>\n${cases.join("\n")}\n</testsuite></testsuites>\n`;
}
