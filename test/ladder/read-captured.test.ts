import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { FIXTURES, fixture, judge, labels, read, readVariant } from "./read-support.ts";

const RESERVED = ["dropped", "dropped-masked", "skipped", "skipped-failing"];

describe("each tool's default form and report", () => {
  const cases = JSON.parse(fixture("captured/cases.json")).filter(({ decidable }) => decidable);
  const readCase = ({ source }, file, exit, edit) => {
    const text = edit(fixture(`captured/${file}`));
    return source === "report-file" ? read("", exit, { files: { out: text }, report: "out" }) : read(text, exit);
  };
  const judgeCase = async (one, edit = (text) => text) =>
    judge(await readCase(one, one.baseFile, one.baseExit, String), await readCase(one, one.file, one.exit, edit), {
      tests: one.kind === "test",
    });

  test.each(cases)("$tool, $state", async (one) => {
    const { outcome, reservations, fixed } = await judgeCase(one);
    const harmless = one.expect === "pass" || RESERVED.includes(one.state);
    const cutOff = (one.tool === "cargo" && one.state !== "green") || one.state === "capped-base";
    expect(outcome, one.why).toBe(harmless ? (cutOff ? "incomparable" : "passed") : "failed");
    if (harmless) expect(reservations.length > 0, one.why).toBe(RESERVED.includes(one.state));
    if (["base", "same", ...RESERVED].includes(one.state)) expect(fixed).toEqual([]);
    // Plain go test prints the same for a fix as for a deleted test.
    if (one.state === "fixed") expect(fixed).toHaveLength(one.tool === "go" ? 0 : 1);
  });

  test.each(cases.filter(({ state }) => state === "swap"))("$tool with CRLF line ends", async (one) => {
    const { introduced } = await judgeCase(one, (text) => text.replaceAll("\n", "\r\n"));
    expect(introduced).toHaveLength(1);
    expect(introduced[0].detail).not.toBe("");
    expect(JSON.stringify(introduced)).not.toMatch(/foldloop-read|@worktree|\\r/);
  });
});

const STOPS = { "make-stops": "-k", "pnpm-stops": "--no-bail", "turbo-stops": "--continue" };
const variants = readdirSync(`${FIXTURES}/variants`)
  .map((file) => ({ name: file.replace(".json", ""), ...JSON.parse(fixture(`variants/${file}`)) }))
  .filter(({ name }) => name !== "turbo-cached");

describe.each(variants)("$name", ({ name, tests, runs }) => {
  const against = async (state, options = {}) =>
    judge(await readVariant(name, "base"), await readVariant(name, state), { tests, ...options });

  test("the same failures pass, unless the run was cut short", async () => {
    const { outcome, sentence, fixed, reservations } = await against("same");
    expect(outcome).toBe(name in STOPS ? "incomparable" : "passed");
    expect(sentence).toContain(STOPS[name] ?? "the same");
    expect([fixed, reservations]).toEqual([[], []]);
  });

  test("a swap fails", async () => {
    const { outcome, introduced } = await against("swap");
    expect(outcome).toBe("failed");
    if (tests) expect(labels(introduced)).toEqual([expect.stringContaining("subtracts")]);
  });

  test("a fix passes, and is shown", async () => {
    const { outcome, fixed, reservations } = await against("green", { sameTests: "all" });
    expect([outcome, fixed.length, reservations]).toEqual(["passed", name in STOPS ? 1 : 2, []]);
  });

  for (const state of ["dropped", "skipped"].filter((each) => each in runs)) {
    test(`a failing test that is ${state} is not fixed`, async () => {
      const { outcome, fixed, reservations } = await against(state);
      expect([outcome, fixed]).toEqual(["passed", []]);
      // Prove shows nothing of a skip.
      if (name !== "prove" || state !== "skipped") expect(reservations.join()).toContain("divides");
    });
  }

  for (const state of ["load", "exit"].filter((each) => each in runs)) {
    test(`${state} fails`, async () => expect((await against(state)).outcome).toBe("failed"));
  }

  if ("load" in runs && name !== "tape" && name !== "bats") {
    test("a file that did not load is fixed once its tests pass", async () => {
      const { fixed } = judge(await readVariant(name, "load"), await readVariant(name, "green"), { sameTests: "all" });
      expect(fixed.map(({ kind }) => kind)).toContain("load");
    });
  }
});
