import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fixture, judge, junit, read } from "./read-support.ts";

const holds = (...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 20_260, numRuns: 60 });

const status = fc.constantFrom("passed", "failed", "skipped");
// Few names, so that they repeat across files.
const identity = fc.tuple(
  fc.constantFrom("a.test.js", "b.test.js", "c/d.test.js"),
  fc.constantFrom("adds", "sorts", "has 2 rows"),
);
const fate = fc.option(status, { nil: "absent" });
/** Each test, with its result at base and with the change. One always passes, so that some test ran. */
const history = fc
  .uniqueArray(fc.tuple(identity, fate, fate), { selector: ([id]) => id.join() })
  .map((tests) => [[["z.test.js", "anchor"], "passed", "passed"], ...tests]);

const count = (tests, wanted) => tests.filter(([, , result]) => result === wanted).length;
const byFile = (tests) =>
  [...new Set(tests.map(([file]) => file))].map((file) => [file, tests.filter(([each]) => each === file)]);
const FORMATS = {
  junit,
  jest: (tests) =>
    [
      ...byFile(tests).flatMap(([file, own]) => [
        `${count(own, "failed") ? "FAIL" : "PASS"} ${file}`,
        ...own.map(([, name, result]) => `  ${{ passed: "✓", failed: "✕", skipped: "○ skipped" }[result]} ${name}`),
        "",
        ...own.flatMap(([, name, result]) => (result === "failed" ? [`  ● ${name}`, "", "    no", ""] : [])),
      ]),
      `Test Suites: ${byFile(tests).length} total`,
      `Tests: ${["failed", "skipped", "passed"].map((each) => `${count(tests, each)} ${each}`).join(", ")}, ${tests.length} total`,
    ].join("\n"),
  pytest: (tests) =>
    [
      "=== test session starts ===",
      ...tests.map(([file, name, result]) => `${file}::${name} ${result.toUpperCase()}`),
      "=== short test summary info ===",
      ...tests.flatMap(([file, name, result]) => (result === "failed" ? [`FAILED ${file}::${name} - no`] : [])),
      `=== ${["failed", "passed", "skipped"].map((each) => `${count(tests, each)} ${each}`).join(", ")} in 0.1s ===`,
    ].join("\n"),
};

describe.each(Object.entries(FORMATS))("%s", (_, print) => {
  const run = (tests) => read(print(tests), count(tests, "failed") ? 1 : 0);
  const side = (tests, index) =>
    tests.filter((each) => each[index] !== "absent").map((each) => [...each[0], each[index]]);

  test("the comparison says exactly what happened", () =>
    holds(history, async (tests) => {
      const result = judge(await run(side(tests, 1)), await run(side(tests, 2).toReversed()));
      const where = (happened) =>
        tests
          .filter(([, old, now]) => happened(old, now))
          .map(([id]) => id.join(" > "))
          .sort();
      const names = (failures) => failures.map(({ label }) => label).sort();
      const broken = where((old, now) => old !== "failed" && now === "failed");
      const lost = where((old, now) => ["passed", "failed"].includes(old) && ["skipped", "absent"].includes(now));
      expect(names(result.introduced)).toEqual(broken);
      expect(result.outcome).toBe(broken.length > 0 ? "failed" : "passed");
      expect(names(result.fixed)).toEqual(where((old, now) => old === "failed" && now === "passed"));
      for (const name of lost.slice(0, 1)) expect(result.reservations.join()).toContain(name);
    }));

  test("order and renamed files change nothing", () =>
    holds(history, async (tests) => {
      const before = side(tests, 1);
      const after = before.map(([file, ...rest]) => [`moved/${file}`, ...rest]).toReversed();
      const renames = new Map(before.map(([file]) => [file, `moved/${file}`]));
      const result = judge(await run(before), await run(after), { renames });
      expect(result).toMatchObject({ outcome: "passed", introduced: [], fixed: [], reservations: [] });
    }));
});

test("diagnostics are a multiset, whatever their lines", () => {
  const errors = fc.array(fc.tuple(fc.constantFrom("a.ts", "b.ts"), fc.constantFrom("x", "y"), fc.nat(999)), {
    maxLength: 6,
  });
  const run = (list) =>
    read(
      list.map(([file, name, line]) => `${file}(${line},1): error TS2304: Cannot find name '${name}'.\n`).join(""),
      list.length ? 2 : 0,
    );
  return holds(errors, errors, async (before, after) => {
    const left = before.map(([file, name]) => file + name);
    const extra = after.filter(
      ([file, name]) => !left.includes(file + name) || !left.splice(left.indexOf(file + name), 1),
    );
    const { outcome, introduced } = judge(await run(before), await run(after), { tests: false });
    expect([outcome, introduced.length]).toEqual([extra.length > 0 ? "failed" : "passed", extra.length]);
  });
});

describe("damaged output", () => {
  const runners = ["vitest", "jest", "mocha", "pytest", "node-tap", "node-spec", "vitest-junit", "jest-json"];
  const captured = (tool, state) => fixture(`captured/${tool}/${state}.txt`);

  test("a run that is cut off before its summary never passes, even with exit 0", () =>
    holds(fc.constantFrom(...runners), fc.nat(), fc.constantFrom(0, 1), async (tool, at, exit) => {
      const whole = captured(tool, "base");
      const summary = whole.search(
        / Test Files|Test Suites:|\d+ passing|2 failed, 7|^1\.\.3|ℹ tests|<\/testsuites|"wasInterrupted/m,
      );
      expect(summary).toBeGreaterThan(0);
      const result = judge(await read(whole, 1), await read(whole.slice(0, at % summary), exit));
      expect([result.outcome, result.fixed]).toEqual(["failed", []]);
    }));

  test("any jumble of lines reads as plain JSON, and a red one never passes against a green base", async () => {
    const tools = [...runners, "go", "go-json", "cargo", "biome", "eslint", "ruff", "ruff-json", "mypy", "tsc-pretty"];
    const lines = tools.flatMap((tool) => [captured(tool, "base"), captured(tool, "crash")].join("").split("\n"));
    const green = await read(captured("jest", "green"), 0);
    await holds(
      fc.array(fc.oneof({ arbitrary: fc.constantFrom(...lines), weight: 9 }, fc.string({ unit: "binary" })), {
        minLength: 50,
        maxLength: 300,
      }),
      async (jumble) => {
        const reading = await read(jumble.join("\n"), 1);
        expect(JSON.parse(JSON.stringify(reading))).toEqual(reading);
        expect(judge(green, reading).outcome).toBe("failed");
        expect(judge(reading, reading)).toMatchObject({ introduced: [], fixed: [] });
      },
    );
  });
});
