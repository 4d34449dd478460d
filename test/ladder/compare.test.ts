import { describe, expect, test } from "vitest";
import { describeBaseline } from "../../src/ladder/compare.ts";
import { fixture, judge, junit, labels, read, readVariant } from "./read-support.ts";

const captured = (name) => fixture(`captured/${name}.txt`);
const lint = { tests: false };
const says = (outcome, words) => ({ outcome, sentence: expect.stringContaining(words) });
const NO_TESTS = "TAP version 13\n1..0\n";

describe("unknown is not green", () => {
  test.each([
    ["a script that does nothing", [captured("jest/green"), 0], ["ok", 0], "failed", "no tests ran"],
    ["the same on a red base", [captured("jest/base"), 1], ["ok", 0], "failed", "no tests ran"],
    ["a runner that finds nothing", [captured("node-tap/green"), 0], [NO_TESTS, 0], "failed", "no tests ran"],
    ["a red exit after green tests", [captured("jest/green"), 0], [captured("jest/green"), 1], "failed", "exit 1"],
    ["the same, fixing the base", [captured("jest/base"), 1], [captured("jest/green"), 1], "failed", "exit 1"],
    ["old failures, then a crash", [captured("jest/base"), 1], [captured("jest/base"), 139], "failed", "exit 139"],
    ["a new failure behind `|| true`", [captured("jest/base"), 0], [captured("jest/swap"), 0], "failed", "subtracts"],
    ["a signal", ["", 0], ["", undefined], "failed", "signal"],
    ["unreadable and red on both sides", ["boom", 1], ["boom", 1], "incomparable", "report:"],
    ["failures after an unreadable base", ["boom", 1], [captured("jest/base"), 1], "incomparable", "at base"],
    [
      "no file loads on either side",
      [captured("pytest/crash"), 2],
      [captured("pytest/crash"), 2],
      "incomparable",
      "--continue-on",
    ],
    ["a panic on both sides", [captured("go/panic"), 1], [captured("go/panic"), 1], "incomparable", "panic"],
    [
      "a binary that the base never reached",
      [captured("cargo/base"), 101],
      [captured("cargo/fixed"), 101],
      "incomparable",
      "--no-fail-fast",
    ],
    ["an unreadable base turned green", ["boom", 1], ["fine", 0], "passed", "only the exit code"],
    ["an unknown tool, green on both sides", ["fine", 0], ["fine", 0], "passed", "only the exit code"],
    ["a project with no tests yet", [NO_TESTS, 0], [NO_TESTS, 0], "passed", "no tests ran"],
    [
      "the same where that is red",
      ["no tests ran in 0.01s", 5],
      ["no tests ran in 0.01s", 5],
      "passed",
      "no tests ran",
    ],
    ["its first tests", ["no tests ran in 0.01s", 5], [captured("pytest/green"), 0], "passed", "9 tests"],
    ["its first tests, failing", ["no tests ran in 0.01s", 5], [captured("pytest/base"), 1], "failed", "test_divides"],
  ])("%s", async (_, base, change, outcome, words) => {
    expect(judge(await read(...base), await read(...change))).toMatchObject(says(outcome, words));
  });

  test("a run that times out fails, and fixes nothing", async () => {
    const late = await read(captured("jest/green"), undefined, { timedOut: true });
    expect(judge(await read(captured("jest/base"), 1), late)).toMatchObject({
      ...says("failed", "timed out"),
      fixed: [],
    });
  });

  test("a syntax error at base hides what the change did", async () => {
    const broken = await read(captured("tsc/crash"), 2);
    expect(judge(broken, broken, lint).outcome).toBe("incomparable");
    expect(judge(broken, await read(captured("tsc/base"), 2), lint).outcome).toBe("incomparable");
  });

  test("a replayed result is no measurement", async () => {
    const result = judge(await readVariant("turbo", "base"), await readVariant("turbo-cached", "green"));
    expect(result).toMatchObject({ ...says("incomparable", "--force"), fixed: [] });
  });

  test("a task that fails unreadably is not explained by another's old failures", async () => {
    const run = (rest) => read(`${captured("tsc/base")}make: *** [Makefile:2: types] Error 2\n${rest}`, 2);
    const docs = await run("boom\nmake: *** [Makefile:4: docs] Error 1\n");
    expect(judge(await run(""), docs, lint)).toMatchObject(says("failed", "make docs"));
    expect(judge(docs, docs, lint)).toMatchObject(says("incomparable", "make docs"));
  });
});

describe("a && b", () => {
  const command = "npx tsc --noEmit && npx eslint .";
  const run = (name, exit) => read(captured(name), exit, { command });

  test("a red first step hides the second", async () => {
    expect(judge(await run("tsc/base", 2), await run("tsc/same", 2), lint)).toMatchObject(
      says("incomparable", "`npx eslint .` never ran"),
    );
  });

  test("also inside package scripts", async () => {
    const echo = "\n> check\n> npm run types && npm run lint\n\n\n> types\n> tsc\n\n";
    const reading = await read(echo + captured("tsc/base"), 2, { command: "npm run check" });
    expect(judge(reading, reading, lint)).toMatchObject(says("incomparable", "`npm run lint` never ran"));
  });

  test("a red last step hides nothing", async () => {
    expect(judge(await run("eslint/base", 1), await run("eslint/same", 1), lint).outcome).toBe("passed");
  });

  test("breaking an earlier step fails; reaching a later one is not the change's fault", async () => {
    expect(judge(await run("eslint/base", 1), await run("tsc/base", 2), lint).outcome).toBe("failed");
    expect(judge(await run("tsc/base", 2), await run("eslint/base", 1), lint).outcome).toBe("incomparable");
  });

  test("a test rung that never got to its tests cannot pass, whatever the command", async () => {
    const reading = await read(captured("tsc/base"), 2);
    expect(judge(reading, reading).outcome).toBe("incomparable");
  });
});

describe("renames", () => {
  test.each([
    ["tsc", "src/a.ts", "lib/z.ts", "src/a.ts", "lib/z.ts"],
    ["jest", "test/math.test.js", "spec/sums.test.js", "test/math.test.js", "spec/sums.test.js"],
    ["node-tap", "test/math.test.js", "test/sums.test.js", "test/math.test.js", "test/sums.test.js"],
    ["pytest", "api/tests/test_math.py", "api/tests/test_sums.py", "tests/test_math.py", "tests/test_sums.py"],
    ["pytest-junit", "tests/test_math.py", "tests/test_sums.py", "tests.test_math", "tests.test_sums"],
    ["go-json", "math/math_test.go", "sums/math_test.go", "demo/math", "demo/sums"],
  ])("%s: old failures follow their file", async (tool, from, to, printed, reprinted) => {
    const files = { "go.mod": "module example.com/demo\n" };
    const base = await read(captured(`${tool}/base`), 1, { files });
    const change = await read(captured(`${tool}/same`).replaceAll(printed, reprinted), 1, { files });
    const options = { tests: tool !== "tsc" };
    expect(judge(base, change, options).outcome).toBe("failed");
    expect(judge(base, change, { ...options, renames: new Map([[from, to]]) })).toMatchObject({
      outcome: "passed",
      reservations: [],
      fixed: [],
    });
  });
});

describe("fixed", () => {
  test("a namesake that always passed does not stand in for a deleted test", async () => {
    const base = await read("TAP version 13\nok 1 - works\nnot ok 2 - works\n1..2\n", 1);
    const result = judge(base, await read("TAP version 13\nok 1 - works\n1..1\n", 0));
    expect([result.fixed, result.reservations]).toEqual([[], ["1 test removed: works"]]);
  });

  test("a rerun of one file clears only that file's failures", async () => {
    const rerun = await read("Test Suites: 1 passed, 1 total\nTests:       4 passed, 4 total\n", 0);
    const full = await read(captured("jest/base"), 1);
    expect(judge(full, rerun).fixed).toEqual([]);
    expect(labels(judge(full, rerun, { sameTests: ["test/math.test.js"] }).fixed)).toEqual([
      "test/math.test.js > math > divides",
    ]);
  });

  test.each(["vitest", "jest", "node-tap", "node-spec"])(
    "%s: a file that loads, but still fails, is not fixed",
    async (tool) => {
      const [crash, base] = [await read(captured(`${tool}/crash`), 1), await read(captured(`${tool}/base`), 1)];
      expect(judge(crash, base, { sameTests: "all" }).fixed).toEqual([]);
      expect(judge(crash, await read(captured(`${tool}/green`), 0)).fixed.map(({ kind }) => kind)).toContain("load");
    },
  );

  test("nor is one that was deleted", async () => {
    const green =
      "PASS test/math.test.js\nPASS test/list.test.js\nTest Suites: 2 passed, 2 total\nTests:       8 passed, 8 total\n";
    const { fixed, reservations } = judge(await read(captured("jest/crash"), 1), await read(green, 0));
    expect(fixed.filter(({ kind }) => kind === "load")).toEqual([]);
    expect(reservations).toEqual(["tests no longer run from test/text.test.js"]);
  });
});

describe("the baseline, for the writer", () => {
  test("names what already fails", async () => {
    expect(describeBaseline(await read(captured("jest/base"), 1), true)).toBe(
      "9 tests ran. 2 already fail:\n- test/math.test.js > math > divides\n- test/text.test.js > text > slugifies",
    );
    expect(describeBaseline(await read("", 0), false)).toBe("Nothing fails.");
    expect(describeBaseline(await read("boom", 1), false)).toContain("boom");
  });

  test("stays short", async () => {
    const many = Array.from({ length: 500 }, (_, index) => ["a", `${index} ${"long ".repeat(100)}`, "failed"]);
    const text = describeBaseline(await read(junit(many), 1), true);
    expect(text).toContain("and 460 more");
    expect(text.length).toBeLessThan(9000);
  });
});
