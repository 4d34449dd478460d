// What node:test's own verdict hides.
import { describe, expect } from "vitest";
import { neverReached } from "../../src/ladder/early-exit.ts";
import { adds, SAMPLE, test, testsFor, WORDS } from "../support/project.ts";
import { change, expectVerdict } from "./gate.ts";
import { labels, read } from "./read-support.ts";

describe.concurrent("Unknown is not green: an exit with 0", () => {
  test("in a new file fails", async ({ project }) => {
    const quits = testsFor("words", { quits: "process.exit(0)", fails: "assert.fail()" });
    change(project.create(), adds("hello", { "test/quit.test.js": quits }).files);
    await expectVerdict(project, "failed", /ended early.*quit\.test\.js > quits.*fails/);
  });

  test("in an untouched file fails, whatever the file is called", async ({ project }) => {
    project.create({ files: { ...SAMPLE, "test/more.js": testsFor("words", { shouts: 'it.upper("q")' }) } });
    change(project, {
      "src/words.js": WORDS.replace("s.toUpperCase()", '(s === "q" ? process.exit(0) : s.toUpperCase())'),
    });
    await expectVerdict(project, "failed", /ended early.*more\.js > shouts/);
  });
});

test("a file whose tests were all taken out is a reservation, and no early exit", async ({ project }) => {
  change(project.create(), adds("hello", { "test/words.test.js": testsFor("words", {}) }).files);
  await expectVerdict(project, "reservations", /removed.*makes capitals/);
});

test.for([
  ["after the last that was reported", 'test("two", f);', ["two"]],
  ["behind a condition", 'if (windows) {\n  test("two", f);\n}', []],
  ["in a skipped suite", 'describe.skip("later", () => {\n  test("two", f);\n});', []],
  ["under a computed name", 'test("case" + n, f);', []],
  ["in a string", 'const source = `\ntest("two", f);\n`;', []],
])("a test that is missing %s", ([, rest, lost]) => {
  const after = { path: "a.test.js", text: `import test from "node:test";\ntest("one", f);\n${rest}` };
  expect(neverReached({ after }, { reported: new Set(["one"]), gone: new Set(), hollow: [] })).toEqual(lost);
});

const LATE =
  'Error: Test "halves" at a.test.js:4:1 generated asynchronous activity after the test ended. This activity created the error "Error: boom"';

test.for([
  ["TAP", `TAP version 13\n# Subtest: halves\nnot ok 1 - halves\n# ${LATE}\n1..1\n# tests 1\n# fail 1\n`],
  ["spec", `✖ halves (1ms)\nℹ ${LATE}\nℹ tests 1\nℹ fail 1\nℹ duration_ms 2\n`],
])("an unhandled rejection in a file that is red anyway is a failure of its own, in %s", async ([, output]) => {
  expect(labels((await read(output, 1)).failures)).toEqual(["halves", "a.test.js: error after a test ended"]);
});

test("the first file that does not load has its reason", async () => {
  const output = "TAP version 13\n# SyntaxError: no\n# Subtest: a.test.js\nnot ok 1 - a.test.js\n1..1\n";
  expect((await read(output, 1)).failures).toMatchObject([{ kind: "load", detail: "SyntaxError: no" }]);
});

test("a flood of numbered lines hides no result that looks like one", async () => {
  const lines = (make) => Array.from({ length: 1500 }, (_, index) => make(index + 1000)).join("\n");
  const output = `${lines((n) => `step ${n}`)}\nTAP version 13\n${lines((n) => `not ok ${n} - case ${n}`)}\n1..1500\n`;
  expect((await read(output, 1)).failures).toHaveLength(1500);
});
