// Pairs the test runners of two runs, and then their tests, to tell what became of each test that ran at base.
import type { Failure, FileResult, Reading, TestCounts, TestName, ToolResult } from "../reading.ts";
import { type RowKey, shiftedRows } from "./numbered-rows.ts";
import { type MovedPlaces, type Pairing, type PairingRule, pair, samePlace } from "./pairing.ts";

export interface TestResult extends TestName {
  status: keyof TestCounts;
  failure?: Failure;
}

export function ran(counts: TestCounts | undefined): number {
  return counts ? counts.passed + counts.failed : 0;
}

export function total(counts: TestCounts | undefined): number {
  return counts ? ran(counts) + counts.skipped : 0;
}

/** One test runner's results in one package, indexed. */
export class RunnerResults {
  readonly tests: TestResult[];
  readonly failures: Failure[];
  /** Places where a file did not load, or something crashed. */
  readonly brokenPlaces: Set<string>;
  readonly unloaded: Set<string>;
  private readonly units = new Map<string, FileResult>();
  private readonly named = new Map<string, number>();

  constructor(
    readonly part: ToolResult,
    reading: Reading,
  ) {
    this.failures = reading.failures.filter((failure) => failure.part === part.id);
    const blockers = this.failures.filter(({ kind }) => kind === "load" || kind === "crash");
    this.brokenPlaces = new Set(blockers.map(({ place }) => place));
    this.unloaded = new Set(blockers.filter(({ kind }) => kind === "load").map(({ place }) => place));
    const failed = this.failures.filter((failure) => failure.kind === "test");
    this.tests = [
      ...part.passed.map((test): TestResult => ({ ...test, status: "passed" })),
      ...part.skipped.map((test): TestResult => ({ ...test, status: "skipped" })),
      ...failed.map((failure): TestResult => ({ place: failure.place, name: failure.name, status: "failed", failure })),
    ];
    for (const unit of part.units) this.units.set(unit.place, unit);
    for (const { place } of this.tests) this.named.set(place, (this.named.get(place) ?? 0) + 1);
  }

  unit(places: readonly string[]): FileResult | undefined {
    return places.map((place) => this.units.get(place)).find(Boolean);
  }

  /**
   * Whether the output shows everything that ran in these places. With none given, it asks about the run as a whole.
   */
  isComplete(places: readonly string[]): boolean {
    const { finished, gap, unlisted } = this.part;
    if (!finished || unlisted > 0) return false;
    if (gap?.places) return !places.some((place) => gap.places?.includes(place));
    return !gap || this.unit(places) !== undefined;
  }

  /** Whether every test in these places is named, so that a test which is not named does not exist. */
  namesAll(places: readonly string[]): boolean {
    if (!this.isComplete(places)) return false;
    const unit = this.unit(places);
    if (unit?.counts) return (this.named.get(unit.place) ?? 0) >= total(unit.counts);
    if (!unit && places.length > 0 && this.part.listsUnits) return true;
    const { counts, passed, tool } = this.part;
    // Node counts a test that holds subtests, but its spec reporter prints that like a suite, so the numbers differ.
    return tool === "node:test" || (counts !== undefined && passed.length >= counts.passed);
  }
}

const leaf = (test: TestName): string => test.name.split(" > ").at(-1) ?? "";

function pairTests(
  base: RunnerResults,
  change: RunnerResults,
  moves: MovedPlaces,
  rowKey: RowKey,
): Pairing<TestResult, TestResult> {
  const sameRow = (tag: (test: TestResult) => string): PairingRule<TestResult, TestResult> => {
    const key = (test: TestResult): string | undefined => rowKey(test)?.concat(tag(test));
    return { before: (test) => [key(test) ?? []].flat(), after: key };
  };
  const placeless = (test: TestResult, results: RunnerResults): boolean => test.place === results.part.scope;
  const byLeaf = (test: TestResult): string[] => moves.of(test.place).map((place) => `${place}\0${leaf(test)}`);
  // Node gives the file of a failed test only, and vitest lists a passed test without its suites.
  const loose: PairingRule<TestResult, TestResult>[] = [
    { before: (test) => [test.name], after: (test) => (placeless(test, change) ? test.name : undefined) },
    { before: (test) => (placeless(test, base) ? [test.name] : []), after: (test) => test.name },
  ];
  const short: PairingRule<TestResult, TestResult>[] = [
    { before: byLeaf, after: (test) => (test.status === "failed" ? undefined : `${test.place}\0${test.name}`) },
    {
      before: (test) => (test.status === "failed" || test.name !== leaf(test) ? [] : byLeaf(test)),
      after: (test) => `${test.place}\0${leaf(test)}`,
    },
  ];
  // Among tests of one name, those whose result stayed the same are paired first.
  return pair(base.tests, change.tests, [
    ...samePlace<TestResult>(moves, (test) => test.status),
    sameRow((test) => test.status),
    ...samePlace<TestResult>(moves, () => ""),
    sameRow(() => ""),
    ...loose,
    ...(base.part.tool === "vitest" ? short : []),
  ]);
}

export interface RunnerPair {
  base: RunnerResults;
  change: RunnerResults;
  tests: Pairing<TestResult, TestResult>;
  rowKey: RowKey;
}

/** Each test runner of the base with its counterpart, and those that have none. */
export function matchRunners(
  base: Reading,
  change: Reading,
  moves: MovedPlaces,
): { matches: RunnerPair[]; lost: ToolResult[] } {
  const runnersOf = (reading: Reading): ToolResult[] => reading.parts.filter((part) => part.tests);
  const { pairs, gone } = pair(runnersOf(base), runnersOf(change), [
    { before: (part) => [part.id], after: (part) => part.id },
    {
      before: (part) => moves.of(part.scope).map((scope) => part.tool + scope),
      after: (part) => part.tool + part.scope,
    },
    // Another reporter, another runner, or an `only` command that is run from the root.
    { before: (part) => [part.scope], after: (part) => part.scope },
    { before: (part) => [part.tool], after: (part) => (part.scope === "" ? part.tool : undefined) },
    { before: (part) => (part.scope === "" ? [part.tool] : []), after: (part) => part.tool },
  ]);
  const matches = pairs.map(([before, after]): RunnerPair => {
    const runners = { base: new RunnerResults(before, base), change: new RunnerResults(after, change) };
    const rowKey = shiftedRows(runners.base.tests, runners.change.tests);
    return { ...runners, rowKey, tests: pairTests(runners.base, runners.change, moves, rowKey) };
  });
  return { matches, lost: gone };
}
