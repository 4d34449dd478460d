// What is particular to one runner. The captured variants cover what all runners share.
import { describe, expect, test } from "vitest";
import { classifier } from "../../src/diff/test-files.ts";
import { causeOnOldCode, isUntouched } from "../../src/gates/verify/proof.ts";
import { splitChange } from "../../src/gates/verify/split-change.ts";
import { fixture, judge, labels, read, readVariant } from "./read-support.ts";

describe("pytest's numbered rows", () => {
  /** A row is its id, followed by its message if it fails. */
  const run = (rows) => {
    const cases = rows.map((row) => {
      const [id, message] = row.split(" ");
      const failure = message ? `<failure message="${message}"/>` : "";
      return `<testcase classname="test_lib" name="test_top[${id}]">${failure}</testcase>`;
    });
    return read(`<testsuite>${cases.join("")}</testsuite>`, Number(rows.join().includes(" ")));
  };

  test.for([
    ["a row in the middle removes none", ["xs0-1", "xs1-5"], ["xs0-1", "xs1-0", "xs2-5"], "passed", 0],
    ["a red row may move", ["xs0", "xs1 no"], ["xs0", "xs1", "xs2 no"], "passed", 0],
    ["another red row is new", ["xs0", "xs1 no"], ["xs0", "xs1", "xs2 other"], "failed", 0],
    ["a second red row is new", ["xs0", "xs1 no"], ["xs0", "xs1 no", "xs2 no"], "failed", 0],
    ["a removed row is seen", ["xs0-1", "xs1-5"], ["xs0-1", "xs1-0", "xs2-7"], "passed", 1],
    ["a value is no row number", ["v1", "v2"], ["v2", "v3", "v4"], "passed", 1],
  ])("%s", async ([, before, after, outcome, doubts]) => {
    const result = judge(await run(before), await run(after));
    expect([result.outcome, result.reservations.length]).toEqual([outcome, doubts]);
    if (outcome === "passed") expect(result.fixed).toEqual([]);
  });
});

describe("CTest", () => {
  const run = (status, body, exit) =>
    read(`<testsuite><testcase name="sums" classname="sums" status="${status}">${body}</testcase></testsuite>`, exit);

  test("a disabled test has not passed", async () => {
    const { parts } = await run("disabled", "<system-out>Disabled</system-out>", 0);
    expect(parts[0].counts).toEqual({ passed: 0, failed: 0, skipped: 1 });
  });

  test.for([
    ["add_executable(more tests/more.c)\ntarget_link_libraries(more lib)\nadd_test(NAME m COMMAND more)", 1],
    ["add_executable(more tests/more.c)\ntarget_compile_definitions(lib PUBLIC FIXED)", 0],
    ["add_executable(more tests/more.c)\nadd_test(NAME m COMMAND grep fixed lib.c)", 0],
    ["add_executable(tool tool.c)\nadd_test(NAME t COMMAND tool)", 0],
  ])("a list goes with the new tests only if it gains nothing else: %j", ([gained, carried]) => {
    const version = (more) => ({ path: "CMakeLists.txt", text: `add_library(lib lib.c)\n${more}` });
    const split = splitChange([{ before: version(""), after: version(gained) }], classifier(undefined));
    expect(split.carried).toHaveLength(carried);
  });

  test("an edited test program may be behind a test of any name", async () => {
    const [failure] = (await run("fail", '<failure message=""/>', 8)).failures;
    const version = (text) => ({ path: "tests/unit.c", blob: text, text });
    const split = splitChange([{ before: version("int a;"), after: version("int b;") }], classifier(undefined));
    expect([causeOnOldCode(failure, split), isUntouched(failure, split)]).toEqual(["written", false]);
  });
});

test("AVA's tests keep their identity when a second file gives their titles a prefix", async () => {
  const { runs } = JSON.parse(fixture("variants/ava.json"));
  const bare = await read(runs.base.output.join("\n").replace(/\w+ › /g, ""), 1);
  expect(judge(bare, await readVariant("ava", "base"))).toMatchObject({ outcome: "passed", reservations: [] });
});

test.for([
  ["ava", "test/sums.js"],
  ["unittest", "test_sums.py"],
  ["minitest", "test/test_sums.rb"],
  ["test-unit", "test/test_sums.rb"],
  ["rspec", "spec/sums_spec.rb"],
])("%s gives a failure its file", async ([name, file]) => {
  const { failures, testsRun } = await readVariant(name, "base");
  expect(labels(failures.filter((failure) => failure.file === file))).toEqual([expect.stringMatching(/divides$/)]);
  expect(testsRun).toBe(5);
});
