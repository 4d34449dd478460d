import fc from "fast-check";
import { expect, test } from "vitest";
import { namedFiles, readContent } from "../../../src/board/content.ts";
import { chooseBatch, mainArea } from "../../../src/deliveries/ship/choose.ts";

test.each([
  [["api/cart.ts", "api/cart.test.ts", "package.json", "README.md"], "api"],
  [["test/a.test.js", "test/b.test.js", "src/billing/tax.js"], "src/billing"],
  [["packages/ui/src/button.tsx", "packages/ui/index.ts", "docs/ui.md"], "packages/ui"],
  [["src/one.js"], "src"],
  [["README.md"], ""],
  [[], ""],
])("the subsystem of %j is %j", (files, area) => {
  expect(mainArea(files, undefined)).toBe(area);
});

test("files are read from a list as people type it", () => {
  const text =
    "Do it.\r\n### files\r\n- `api/a.ts` and `./api/b.ts`: `run()`\r\n* web\\c.ts - the page\r\n1. [ ] /docs/d.md, perhaps\r\nNothing else\r\n";
  expect(namedFiles(readContent(text))).toEqual(["api/a.ts", "api/b.ts", "web/c.ts", "docs/d.md"]);
});

test.each([
  ["true", ""],
  ["Yes", ""],
  ["false", undefined],
  ["", undefined],
  ["Run: npm publish", "Run: npm publish"],
])("manual: %s", (typed, manual) => {
  expect(readContent(`---\nmanual: ${typed}\n---\nDo it.`).manual).toBe(manual);
});

test("a batch is of one subsystem and within its size, and is short only when it must not wait", () => {
  const one = fc.record({
    subsystem: fc.constantFrom("a", "b", "c"),
    priority: fc.nat(1),
    shipsAlone: fc.boolean(),
    isDue: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(one, { minLength: 1, maxLength: 14 }), (given) => {
      const all = given.map(({ priority, shipsAlone, ...rest }) => ({
        ...rest,
        task: { content: { priority }, record: { shipsAlone } },
      }));
      const batch = chooseBatch(all, { min: 2, max: 3 });
      expect(new Set(batch.map(({ subsystem }) => subsystem)).size).toBe(1);
      expect(batch.length).toBeLessThanOrEqual(batch.some(({ task }) => task.record.shipsAlone) ? 1 : 3);
      if (all[0].isDue || batch.length < 2) expect(batch).toContain(all[0]);
      expect(Math.min(...batch.map(({ task }) => task.content.priority))).toBeLessThanOrEqual(
        all[0].task.content.priority,
      );
    }),
    { seed: 7, numRuns: 300 },
  );
});
