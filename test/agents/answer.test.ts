import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { finished, LONGEST_ANSWER, strictSchema, TextTail, trailingJson } from "../../src/agents/answer.ts";

const SEEDED = { seed: 20_260_301, numRuns: 500 };
const awkward = fc.string({ unit: fc.constantFrom(...'{}[]"\\`:,\n a~é') });
const answers = fc.dictionary(awkward, fc.oneof(awkward, fc.jsonValue({ maxDepth: 3 })));

test("the closing object is found after any text, fenced or not, pretty or not", () => {
  const fence = fc.constantFrom(["", ""], ["```json\n", "\n```"], ["```", "```"], ["~~~\r\n", "\r\n~~~\r\n\n"]);
  fc.assert(
    fc.property(awkward, answers, fence, fc.constantFrom(0, 2), (before, answer, [open, close], indent) => {
      const json = JSON.stringify(answer, null, indent);
      expect(trailingJson(before + open + json + close)).toEqual(JSON.parse(json));
    }),
    SEEDED,
  );
});

test("Unknown is not green: an object with words after it is no answer", () => {
  fc.assert(
    fc.property(answers, awkward, (answer, after) => {
      expect(trailingJson(`${JSON.stringify(answer)}${after} but wait`)).toBeUndefined();
    }),
    SEEDED,
  );
});

test.for(["", "[1]", "{findings: []}", '{"findings": [', '"a": 1}', "```"])("%j has no answer", (text) => {
  expect(trailingJson(text)).toBeUndefined();
});

test("megabytes of braces, quotes and backslashes are got through", () => {
  for (const unit of ["{", "}", '"}', '\\"', "\\", "` ", '{"a":']) {
    const noise = unit.repeat(LONGEST_ANSWER / 2);
    expect(trailingJson(`${noise}\n{"ok":1}`)).toEqual({ ok: 1 });
    expect(trailingJson(`${noise}x}`)).toBeUndefined();
  }
});

test("only the end of a long output is kept", () => {
  const end = new TextTail();
  const piece = "x".repeat(1_000_000);
  for (let count = 0; count < 20; count++) end.add(piece);
  expect(JSON.stringify(end).length).toBeLessThan(3 * LONGEST_ANSWER);
  end.add("END");
  expect(end.text).toHaveLength(LONGEST_ANSWER);
  expect(end.text.endsWith("xEND")).toBe(true);
});

test("nulls are dropped from an answer at every depth", () => {
  expect(finished('{"a":null,"b":[{"c":null,"d":0}]}').answer).toStrictEqual({ b: [{ d: 0 }] });
});

test("a strict schema requires every property, and lets the optional ones be null", () => {
  const item = z.object({ kind: z.enum(["a", "b"]), file: z.string().min(1).optional() });
  const loose = z.toJSONSchema(z.object({ items: z.array(item).default([]) }), { io: "input" });
  const orNull = (schema) => ({ anyOf: [schema, { type: "null" }] });
  const closed = (properties) => ({
    type: "object",
    properties,
    required: Object.keys(properties),
    additionalProperties: false,
  });
  const items = closed({ kind: { type: "string", enum: ["a", "b"] }, file: orNull({ type: "string" }) });
  expect(strictSchema(loose)).toEqual(closed({ items: orNull({ type: "array", items }) }));
});

test("a schema with open parts has no strict form", () => {
  const union = z.union([z.object({ a: z.string() }), z.object({ b: z.string() })]);
  for (const open of [union, z.object({ a: z.unknown() }), z.object({ a: z.record(z.string(), z.string()) })]) {
    expect(strictSchema(z.toJSONSchema(open))).toBeUndefined();
  }
});
