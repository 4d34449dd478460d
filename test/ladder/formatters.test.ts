import { describe, expect, test } from "vitest";
import { fixture, judge, labels, read } from "./read-support.ts";

const lint = (base, change) => judge(base, change, { tests: false });
const tools = Object.entries(JSON.parse(fixture("formatters.json"))).map(([name, tool]) => ({ name, ...tool }));

describe.each(tools)("$name", ({ name, command, runs }) => {
  const run = (state, line = command) => read(runs[state].output.join("\n"), runs[state].exit, { command: line });
  const against = async (state, line = command) => lint(await run("base", line), await run(state, line));

  test("files that were misformatted already may stay so", async () => {
    expect(await against("same")).toMatchObject({ outcome: "passed", sentence: expect.stringContaining("the same 2") });
    expect((await against("green")).outcome).toBe("passed");
  });

  // isort does not parse the code.
  test.each(name.startsWith("isort") ? ["swap"] : ["swap", "broken"])("a new fault fails: %s", async (state) => {
    const { outcome, introduced } = await against(state);
    expect(outcome).toBe("failed");
    expect(labels(introduced)[0]).toMatch(/^src\/new\.\w+: /);
  });

  // Nothing but the command shows that a run which exits with 0 has failures.
  if (runs.base.exit === 0) return;

  test("behind a script", async () => {
    expect((await against("same", "./check.sh")).outcome).toBe("passed");
    expect((await against("swap", "./check.sh")).outcome).toBe("failed");
  });

  test("a step that it keeps from running is not taken to have passed", async () => {
    expect((await against("same", `${command} && ./lint.sh`)).outcome).toBe("incomparable");
  });
});

test("a list is read through npm's own lines, and with spaces in its names", async () => {
  const output = "\n> format\n> prettier -l .\n\ndocs/Read me.md\nsrc/a.js\n";
  const { failures } = await read(output, 1, { command: "npm run format" });
  expect(failures.map(({ file }) => file)).toEqual(["docs/Read me.md", "src/a.js"]);
});

test.each([
  ["headings of an unknown linter", "src/a.css\n  colour is wrong\n", 1],
  ["a build's list of what it wrote", "dist/a.js\ndist/b.js\n", 0],
  ["a test's diff", "--- want.txt\n+++ got.txt\n@@ -1 +1 @@\n-a\n+b\n", 1],
  ["another program's warning", "[warn] src/a.js\n", 1],
])("%s is no format check", async (_, output, exit) => {
  expect((await read(output, exit, { command: "./check.sh" })).failures).toEqual([]);
});
