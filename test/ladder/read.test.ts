import { describe, expect, test } from "vitest";
import { fixture, judge, junit, labels, read, readVariant } from "./read-support.ts";

const captured = (name) => fixture(`captured/${name}.txt`);

describe("several tools or packages in one output", () => {
  test("each tool is read, in any order", async () => {
    const outputs = [
      "tsc",
      "vitest",
      "eslint",
      "mocha",
      "ruff",
      "pytest",
      "go",
      "jest",
      "node-spec",
      "mypy",
      "node-tap",
      "biome",
    ];
    for (const order of [outputs, outputs.toReversed()]) {
      const { tools, failures } = await read(order.map((tool) => captured(`${tool}/base`)).join(""), 1);
      expect([tools.length, failures.length]).toEqual([12, 24]);
    }
  });

  test.each(["turbo", "turbo-actions", "npm-workspaces"])("%s: a package's name leads to its folder", async (name) => {
    const files = {
      "packages/math/package.json": '{"name":"@demo/math"}',
      "packages/text/package.json": '{"name":"@demo/text"}',
    };
    const { failures } = await readVariant(name, "base", { files });
    expect(failures.map(({ file }) => file)).toEqual([
      "packages/math/test/math.test.mjs",
      "packages/text/test/text.test.mjs",
    ]);
  });

  test("lines of packages that run at once may alternate", async () => {
    const lines = (name, state) =>
      ["cache miss, executing 1", ...captured(`jest/${state}`).split("\n")].map((line) => `${name}:test: ${line}`);
    const [a, b] = [lines("a", "base"), lines("b", "swap")];
    const { failures } = await read(a.flatMap((line, index) => [line, b[index]]).join("\n"), 1);
    expect(labels(failures).sort()).toEqual([
      "a/test/math.test.js > math > divides",
      "a/test/text.test.js > text > slugifies",
      "b/test/math.test.js > math > subtracts",
      "b/test/text.test.js > text > slugifies",
    ]);
  });

  test("a failure is the same one under npm and run directly", async () => {
    const files = { "package.json": '{"name":"shop"}' };
    const underNpm = await read(`\n> shop@1.0.0 test\n> jest\n\n${captured("jest/base")}`, 1, { files });
    expect(underNpm.failures).toEqual((await read(captured("jest/base"), 1)).failures);
  });

  test("a Go failure has its file", async () => {
    const { failures } = await read(captured("go/base"), 1, { files: { "go.mod": "module example.com/demo\n" } });
    expect(failures.map(({ file }) => file)).toEqual(["math/math_test.go", "text/text_test.go"]);
  });
});

describe("what tests print", () => {
  const printed = ["mocha/swap", "tsc/swap", "pytest/swap", "go/swap", "eslint/swap"].map(captured).join("");
  const npm = "\n> other@1.0.0 build\n> tsc && vite\n\nnpm error Lifecycle script `build` failed\n";

  test.each([
    ["vitest-nocolor", " ✓ test/list", printed + npm],
    ["jest", "PASS test/list", printed + npm],
    ["node-spec", "▶ text", printed + npm],
    ["node-spec", "▶ text", "✖ fake (1ms)\n"],
    ["mocha", "  text\n", captured("tsc/swap") + npm],
    ["pytest", "=========================== short", `--- Captured stdout call ---\n${printed}${npm}`],
    ["cargo", "note: run with", `test fake ... FAILED\n${printed}`],
  ])("%s: is no failure", async (tool, before, noise) => {
    const clean = captured(`${tool}/base`);
    expect(clean).toContain(before);
    const noisy = await read(
      clean.replace(before, () => noise + before),
      1,
    );
    expect(labels(noisy.failures)).toEqual(labels((await read(clean, 1)).failures));
  });

  test("a linter that really ran before the tests still counts", async () => {
    const { tools } = await read(captured("tsc/base") + captured("jest/base"), 1, { command: "tsc; jest" });
    expect(tools.sort()).toEqual(["jest", "tsc"]);
  });

  test("log lines are not diagnostics", async () => {
    expect((await read("12:30:45 started\nlocalhost:3000: up\n127.0.0.1:80: refused\n", 1)).failures).toEqual([]);
    expect((await read("main.go:12: listening\n", 0)).failures).toEqual([]);
  });
});

describe("reports", () => {
  test("an unhandled rejection that the report leaves out is taken from the console", async () => {
    const run = (state) =>
      read(captured(`vitest/${state}`), 1, { files: { "r.xml": captured(`vitest-junit/${state}`) }, report: "r.xml" });
    expect(labels(judge(await run("base"), await run("unhandled")).introduced)).toEqual([
      "test/list.test.js: Error: late boom",
    ]);
  });

  test.each(["out", "out/TEST-*.xml"])("%s may name many files", async (report) => {
    const files = {
      "out/TEST-A.xml": junit([["a.ATest", "x", "failed"]]),
      "out/TEST-B.xml": junit([["a.BTest", "x", "passed"]]),
    };
    expect(await read("", 1, { files, report })).toMatchObject({ testsRun: 2, failures: [{ label: "a.ATest > x" }] });
  });

  test("a report that is cut off or not written is no pass", async () => {
    const whole = junit([["a", "x", "passed"]]);
    const run = (text) => read("", 0, { files: text ? { "r.xml": text } : {}, report: "r.xml" });
    expect(judge(await run(whole), await run(whole.slice(0, -20))).outcome).toBe("failed");
    expect(judge(await run(whole), await run("")).outcome).toBe("failed");
    expect(judge(await run(""), await run(""))).toMatchObject({
      outcome: "incomparable",
      sentence: expect.stringContaining("report:"),
    });
  });

  test("a long line of XML is read whole", async () => {
    const passes = '<testcase classname="a" name="ok"/>'.repeat(5000);
    const xml = `<testsuite><testcase classname="a" name="x"><failure>one\ntwo</failure></testcase>${passes}</testsuite>`;
    expect((await read(xml, 1)).testsRun).toBe(5001);
  });
});

describe("bounds", () => {
  test("one enormous line hides nothing after it", async () => {
    const reading = await read(`${"x/".repeat(15_000_000)}\n${captured("pytest/base")}`, 1);
    expect(reading.failures).toHaveLength(2);
    expect(JSON.stringify(reading).length).toBeLessThan(10_000);
  });

  test("failures past the bound are counted, and never pass", async () => {
    const flood = (count) => read("a.ts(1,1): error TS2304: Cannot find name 'x'.\n".repeat(count), 2);
    const [base, more] = [await flood(21_000), await flood(21_001)];
    expect(base.failures).toHaveLength(20_000);
    expect(judge(base, base, { tests: false }).outcome).toBe("incomparable");
    expect(judge(base, more, { tests: false }).outcome).toBe("failed");
  });
});

describe("awkward names", () => {
  test.each([
    ["a hash in a node test", "✖ has # hash (1ms)\nℹ tests 1\nℹ fail 1\nℹ duration_ms 2\n", "has # hash"],
    ["a space in a jest file", "FAIL unit j/sp ace.test.js\n  ● two\n", "j/sp ace.test.js > two"],
    [
      "a numbered line in a mocha message",
      "  0 passing (1ms)\n  1 failing\n\n  1) a\n       b:\n     Error: x\n  2) fake\n",
      "a > b",
    ],
    [
      "a pytest subtest",
      "=== FAILURES ===\n=== short test summary info ===\nSUBFAILED(i=0, j=1) t.py::T::test_sub - no\n1 failed in 0.1s\n",
      "t.py > T::test_sub",
    ],
  ])("%s", async (_, output, label) => expect(labels((await read(output, 1)).failures)).toEqual([label]));
});
