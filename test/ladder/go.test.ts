// What the gate makes of `go test`'s plain output, which counts nothing.
import { expect, test } from "vitest";
import { classifier } from "../../src/diff/test-files.ts";
import { onlyGainsTests } from "../../src/diff/test-text.ts";
import { ranNoNewTest } from "../../src/gates/verify/proof.ts";
import { splitChange } from "../../src/gates/verify/split-change.ts";
import { judge, read } from "./read-support.ts";

const TEST = "func TestAdd(t *testing.T) {\n}\n";

test("a package that did not build is shown to build, beside an old red test", async () => {
  const broken = "# m/c [m/c.test]\nc/c_test.go:18:5: undefined: Double\nFAIL\tm/c [build failed]\nFAIL\n";
  const red = "--- FAIL: TestHalf (0.00s)\n    c_test.go:13: no\nFAIL\nFAIL\tm/c\t0.002s\nFAIL\n";
  const [before, after] = await Promise.all([read(broken, 1), read(red, 1)]);
  expect(judge(before, after, { sameTests: "all", onlyOldFailures: true }).fixed).not.toEqual([]);
  expect(judge(before, after, { sameTests: "all" }).fixed).toEqual([]);
});

test.for([
  ["var _ = Double\n", true],
  [TEST, false],
])("whether a new file has no test is told from its text", ([text, none]) => {
  const split = splitChange([{ after: { path: "c/d_test.go", text } }], classifier(undefined));
  expect(ranNoNewTest({}, {}, split)).toBe(none);
});

test("a second import is no edit of the old tests", () => {
  const file = (imports) => `package c\n\nimport ${imports}\n\n${TEST}`;
  expect(onlyGainsTests(file('"testing"'), file('(\n\t"fmt"\n\t"testing"\n)'))).toBe(true);
});
