import { readdirSync } from "node:fs";
import fc from "fast-check";
import { describe, expect } from "vitest";
import { staysAltered } from "../../../src/ladder/comparing/messages.ts";
import { change, expectVerdict } from "../../ladder/gate.ts";
import { FIXTURES, fixture, judge, read } from "../../ladder/read-support.ts";
import { adds, SAMPLE, test, testsFor, WORDS } from "../../support/project.ts";

const captured = JSON.parse(fixture("captured/cases.json"))
  .filter(({ kind, state }) => kind === "test" && state === "same")
  .map((one) => ({
    name: one.tool,
    exit: one.exit,
    base: fixture(`captured/${one.baseFile}`),
    same: fixture(`captured/${one.file}`),
  }));
const variants = readdirSync(`${FIXTURES}/variants`)
  .map((file) => ({ name: file, ...JSON.parse(fixture(`variants/${file}`)) }))
  .filter(({ tests, runs }) => tests && runs.same)
  .map(({ name, runs }) => ({
    name,
    exit: runs.base.exit,
    base: runs.base.output.join("\n"),
    same: runs.same.output.join("\n"),
  }));

describe.each([...captured, ...variants])("$name", ({ exit, base, same }) => {
  test("the same failure on other lines is not altered", async () => {
    expect(judge(await read(base, exit), await read(same, exit)).altered).toEqual([]);
  });

  test("a failure with another value is altered", async () => {
    // In every capture, `divides` gets 3 where it wants 2. Colour would hide the digit from the pattern.
    // biome-ignore lint/suspicious/noControlCharactersInRegex: colour
    const plain = base.replace(/\x1b\[[\d;]*m/g, "");
    const other = plain.replace(
      /(?<=got:? '?|Received:\s+|expected |assert |left: |[Aa]ctual: +|\[ | - |\n<)3\b|\b3(?= [!=]=)/g,
      "7",
    );
    const { altered } = judge(await read(plain, exit), await read(other, exit));
    expect(altered.map(({ after }) => after.label).join()).toMatch(/divides/i);
  });
});

const failure = (detail, file = "test/a.test.js") => ({ id: "a", kind: "test", name: "a", place: file, file, detail });
const run = (...failures) => ({ exitCode: 1, tools: [], parts: [], scopes: [], unexplained: [], failures });
const isAltered = (before, after) => judge(run(failure(before)), run(failure(after))).altered.length > 0;

const whole = (min, max) => fc.integer({ min, max });
const noise = fc.record({
  line: whole(1, 5000),
  port: whole(1024, 65535),
  ms: whole(0, 90_000),
  id: fc.uuid(),
  at: fc.date({ min: new Date("2020-01-01"), max: new Date("2032-01-01"), noInvalidDate: true }),
  folder: fc.stringMatching(/^[A-Za-z0-9]{6}$/),
  address: whole(2 ** 28, 2 ** 31 - 1),
});
const message = (got, { line, port, ms, id, at, folder, address }) =>
  [
    `Error: got ${got} from http://127.0.0.1:${port}/orders/${id} after ${ms}ms (port: ${port}, pid ${line})`,
    `at ${at.toISOString()} or ${at.getTime()}, in /tmp/shop-${folder}/db, <Order object at 0x${address.toString(16)}>`,
    `a_test.go:${line}: took ${ms / 1000}s`,
    `> ${line} | expect(${folder}).toBe(2);`,
    `    at ${folder} (src/${folder}.js:${line}:${ms})`,
  ].join("\n");

test("lines, timings, paths, ports and ids make no difference, and a value does", () => {
  fc.assert(
    fc.property(noise, noise, whole(0, 3), whole(0, 3), (one, other, got, now) => {
      expect(isAltered(message(got, one), message(now, other))).toBe(got !== now);
    }),
    { seed: 13, numRuns: 300 },
  );
});

test("a random word of any shape makes no difference once both sides have run again, and hides none", () => {
  const words = fc.uniqueArray(fc.stringMatching(/^x[g-z0-9]{3,12}$/), { minLength: 4, maxLength: 4 });
  fc.assert(
    fc.property(words, fc.constantFrom("3", "4", "undefined"), ([a, b, c, d], now) => {
      const said = (word, got) => failure(`user ${word} has ${got} orders`);
      const first = { before: said(a, "3"), after: said(b, now) };
      expect(staysAltered(first, { before: said(c, "3"), after: said(d, now) })).toBe(now !== "3");
    }),
    { seed: 13, numRuns: 200 },
  );
});

test("a moved file, tests that share a name, and a message cut at its bound make no difference", () => {
  const moved = judge(run(failure("a.js is wrong", "t/a.js")), run(failure("b.js is wrong", "t/b.js")), {
    renames: new Map([["t/a.js", "t/b.js"]]),
  });
  expect(moved.altered).toEqual([]);
  expect(judge(run(failure("one"), failure("two")), run(failure("two"))).altered).toEqual([]);
  const long = (line) => `${`a.js:${line} ${"row ".repeat(600)}`.slice(0, 1998)}…`;
  expect(isAltered(long(9), long(1000))).toBe(false);
});

test("pytest's tests of one name in two files keep their own messages", async () => {
  const trace = (value) => `____ test_it ____\nE   assert ${value} == 2\n`;
  const output = `=== FAILURES ===\n${trace(3)}${trace(4)}=== short test summary info ===\nFAILED a.py::test_it\nFAILED b.py::test_it\n2 failed in 0.1s\n`;
  expect((await read(output, 1)).failures.map(({ detail }) => detail)).toEqual([
    "E   assert 3 == 2",
    "E   assert 4 == 2",
  ]);
});

test("a red test that now fails differently is a reservation, and one with a random value is not", async ({
  project,
}) => {
  const dice = testsFor("words", { rolls: 'assert.fail("rolled " + Math.random().toString(36).slice(2))' });
  project.create({ files: { ...SAMPLE, "test/dice.test.js": dice } });
  change(project, adds("hello", { "src/words.js": `// Moved.\n${WORDS}` }).files);
  await expectVerdict(project, "proved");
  change(project, { "src/words.js": WORDS.replace(/export const first.*/, "") });
  const doubt =
    /takes the first letter was red already, and now fails differently \(at base: .*now: .*it\.first is not a function/;
  const { said } = await expectVerdict(project, "reservations", doubt);
  expect(said).not.toContain("rolls");
});
