// The roll call: what became of each test that the base run named.
import type { Counts, Failure, Named, Part, Reading, Unit } from "../reading.ts";
import { type Moves, type Paired, pair, type Rule, samePlace } from "./pairing.ts";

export interface Test extends Named {
  status: keyof Counts;
  failure?: Failure;
}

export function ran(counts: Counts | undefined): number {
  return counts ? counts.passed + counts.failed : 0;
}

export function total(counts: Counts | undefined): number {
  return counts ? ran(counts) + counts.skipped : 0;
}

/** One test runner's results in one package, indexed. */
export class Roll {
  readonly tests: Test[];
  readonly failures: Failure[];
  /** Places where a file did not load, or something crashed. */
  readonly troubled: Set<string>;
  readonly unloaded: Set<string>;
  private readonly units = new Map<string, Unit>();
  private readonly named = new Map<string, number>();

  constructor(
    readonly part: Part,
    reading: Reading,
  ) {
    this.failures = reading.failures.filter((failure) => failure.part === part.id);
    const troubles = this.failures.filter(({ kind }) => kind === "load" || kind === "crash");
    this.troubled = new Set(troubles.map(({ place }) => place));
    this.unloaded = new Set(troubles.filter(({ kind }) => kind === "load").map(({ place }) => place));
    const failed = this.failures.filter((failure) => failure.kind === "test");
    this.tests = [
      ...part.passed.map((test): Test => ({ ...test, status: "passed" })),
      ...part.skipped.map((test): Test => ({ ...test, status: "skipped" })),
      ...failed.map((failure): Test => ({ place: failure.place, name: failure.name, status: "failed", failure })),
    ];
    for (const unit of part.units) this.units.set(unit.place, unit);
    for (const { place } of this.tests) this.named.set(place, (this.named.get(place) ?? 0) + 1);
  }

  unit(places: readonly string[]): Unit | undefined {
    return places.map((place) => this.units.get(place)).find(Boolean);
  }

  /** Nothing that ran there is missing from the output. */
  whole(places: readonly string[]): boolean {
    const { finished, gap, unlisted } = this.part;
    if (!finished || unlisted > 0) return false;
    if (gap?.places) return !places.some((place) => gap.places?.includes(place));
    return !gap || this.unit(places) !== undefined;
  }

  /** A test there that is not named does not exist. */
  namesAll(places: readonly string[]): boolean {
    if (!this.whole(places)) return false;
    const unit = this.unit(places);
    if (unit?.counts) return (this.named.get(unit.place) ?? 0) >= total(unit.counts);
    if (!unit && places.length > 0 && this.part.listsUnits) return true;
    const { counts, passed, tool } = this.part;
    // Node counts a test that holds subtests, though its spec form cannot be told from a suite.
    return tool === "node:test" || (counts !== undefined && passed.length >= counts.passed);
  }
}

const leaf = (test: Named): string => test.name.split(" > ").at(-1) ?? "";

function callRoll(base: Roll, change: Roll, moves: Moves): Paired<Test, Test> {
  const placeless = (test: Test, roll: Roll): boolean => test.place === roll.part.scope;
  const byLeaf = (test: Test): string[] => moves.of(test.place).map((place) => `${place}\0${leaf(test)}`);
  // Node gives the file of a failed test only, and vitest lists a passed test without its suites.
  const loose: Rule<Test, Test>[] = [
    { before: (test) => [test.name], after: (test) => (placeless(test, change) ? test.name : undefined) },
    { before: (test) => (placeless(test, base) ? [test.name] : []), after: (test) => test.name },
  ];
  const short: Rule<Test, Test>[] = [
    { before: byLeaf, after: (test) => (test.status === "failed" ? undefined : `${test.place}\0${test.name}`) },
    {
      before: (test) => (test.status === "failed" || test.name !== leaf(test) ? [] : byLeaf(test)),
      after: (test) => `${test.place}\0${leaf(test)}`,
    },
  ];
  // Among tests of one name, those whose result stayed the same are paired first.
  return pair(base.tests, change.tests, [
    ...samePlace<Test>(moves, (test) => test.status),
    ...samePlace<Test>(moves, () => ""),
    ...loose,
    ...(base.part.tool === "vitest" ? short : []),
  ]);
}

export interface Match {
  base: Roll;
  change: Roll;
  call: Paired<Test, Test>;
}

/** Each test runner of the base with its counterpart, and those that have none. */
export function matchRunners(base: Reading, change: Reading, moves: Moves): { matches: Match[]; lost: Part[] } {
  const runners = (reading: Reading): Part[] => reading.parts.filter((part) => part.tests);
  const { pairs, gone } = pair(runners(base), runners(change), [
    { before: (part) => [part.id], after: (part) => part.id },
    {
      before: (part) => moves.of(part.scope).map((scope) => part.tool + scope),
      after: (part) => part.tool + part.scope,
    },
    // Another reporter, another runner, or a quick form that is run from the root.
    { before: (part) => [part.scope], after: (part) => part.scope },
    { before: (part) => [part.tool], after: (part) => (part.scope === "" ? part.tool : undefined) },
    { before: (part) => (part.scope === "" ? [part.tool] : []), after: (part) => part.tool },
  ]);
  const matches = pairs.map(([before, after]): Match => {
    const rolls = { base: new Roll(before, base), change: new Roll(after, change) };
    return { ...rolls, call: callRoll(rolls.base, rolls.change, moves) };
  });
  return { matches, lost: gone };
}
