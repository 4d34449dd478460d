// Decides from the mutants' outcomes whether the tests pin a change, and says so in sentences.
import { listed } from "../../../diff/change.ts";
import { duration, oneLine, plural } from "../../../system/text.ts";
import type { Outcome } from "./outcome.ts";
import type { Importance, Target } from "./targets.ts";

export interface Tried {
  target: Target;
  /** `untried`: the budget ended first. */
  outcome: Outcome | "untried";
  /** What the deciding mutant did. */
  how?: string;
}

/** What a survivor weighs against one mutant that was killed. */
const WEIGHT: Record<Importance, number> = { result: 3, new: 2, edit: 1, minor: 0.5 };

/** This many mutants may speak for a larger change, of which the budget reached less than half. */
const FAIR_SAMPLE = 8;

const having = (tried: readonly Tried[], wanted: Tried["outcome"]): Tried[] =>
  tried.filter(({ outcome }) => outcome === wanted);

export const survivorsOf = (tried: readonly Tried[]): Tried[] => having(tried, "survived");

export function isFairSample(tried: readonly Tried[]): boolean {
  const decided = having(tried, "killed").length + survivorsOf(tried).length;
  return decided >= Math.min(FAIR_SAMPLE, having(tried, "untried").length);
}

/** Tests that never take a branch still notice the opposite of its condition, so that alone earns nothing. */
function guardsOnlySurvivors({ target: { file, branch } }: Tried, tried: readonly Tried[]): boolean {
  if (!branch) return false;
  const [from, to] = branch;
  const inside = tried.filter(({ target: { file: own, start = -1 } }) => own === file && start >= from && start < to);
  return having(inside, "killed").length === 0 && survivorsOf(inside).length > 0;
}

/** `weak`: too much survived. `unknown`: too few mutants could be run. `untestable`: there was nothing to break. */
export type Pinning = "pinned" | "weak" | "unknown" | "untestable";

export function judgeChange(tried: readonly Tried[]): Pinning {
  const [killed, survivors] = [having(tried, "killed").length, survivorsOf(tried)];
  const weight = survivors.reduce((sum, { target }) => sum + WEIGHT[target.importance], 0);
  const earned = having(tried, "killed").filter((one) => !guardsOnlySurvivors(one, tried)).length;
  if (weight > Math.max(earned, Math.min(killed, 1)) || survivors.some(({ target }) => target.isSubject)) return "weak";
  if (!isFairSample(tried)) return "unknown";
  if (killed > 0) return "pinned";
  return tried.some(({ target }) => /result|new/.test(target.importance)) ? "unknown" : "untestable";
}

/** A refactor claims that nothing changed anywhere, so the old tests must watch each function, and four lines in five. */
export function isWatched(tried: readonly Tried[]): boolean {
  const [killed, survivors] = [having(tried, "killed"), survivorsOf(tried)];
  const watched = new Set(killed.map(({ target }) => target.group));
  const isAlone = ({ target, outcome }: Tried): boolean => outcome !== "invalid" && !watched.has(target.group);
  return killed.length > 0 && survivors.length * 4 <= killed.length && !tried.some(isAlone) && isFairSample(tried);
}

/** "src/a.js:3, 7-9" for each file. */
function placesOf(tried: readonly Tried[]): string {
  const paths = [...new Set(tried.map(({ target }) => target.file.path))].sort();
  const ranges = (path: string): string => {
    const lines = new Set(tried.flatMap(({ target }) => (target.file.path === path ? target.lines : [])));
    const sorted = [...lines].sort((one, other) => one - other);
    const ends = sorted.filter((line) => !lines.has(line + 1));
    const starts = sorted.filter((line) => !lines.has(line - 1));
    return starts.map((start, index) => (start === ends[index] ? start : `${start}-${ends[index]}`)).join(", ");
  };
  return listed(
    paths.map((path) => `${path}:${ranges(path)}`),
    20,
  );
}

export interface MutantRuns {
  tried: Tried[];
  /** Why some were not tried: the time or the count of runs that the budget allows. */
  limit?: { ms: number } | { runs: number };
  /** Some survivors met only the change's own test files. */
  wasQuick: boolean;
  /** Set where the budget did not run out. */
  spentMs?: number;
}

export function describeMutants({ tried, limit, wasQuick }: MutantRuns): string[] {
  const [killed, survivors] = [having(tried, "killed"), survivorsOf(tried)];
  const [untried, invalid] = [having(tried, "untried"), having(tried, "invalid")];
  const ran = killed.length + survivors.length;
  const others = untried.length > 0 ? `, with ${untried.length} more not tried` : "";
  const budget =
    limit &&
    ("ms" in limit ? `the budget of ${duration(limit.ms)} ran out` : `the budget of ${limit.runs} runs ran out`);
  return [
    ran > 0 && `Pinned: the tests notice ${killed.length} of ${plural(ran, "mutant")} of the changed lines${others}`,
    tried.length === 0 && "No mutant was made, as no changed line could be broken by itself",
    survivors.length > 0 && `Not pinned${wasQuick ? " by the change's own test files" : ""}: ${placesOf(survivors)}`,
    untried.length > 0 && `Not tried, as ${budget}: ${placesOf(untried)}`,
    invalid.length > 0 && `Not measured, as no mutant of them would compile and load: ${placesOf(invalid)}`,
  ].filter((sentence) => sentence !== false);
}

const MOST_SHOWN = 15;

/** For the writer: each survivor, the most important first. */
export function describeSurvivors(tried: readonly Tried[]): string[] {
  const heaviest = survivorsOf(tried).toSorted(
    (one, other) => WEIGHT[other.target.importance] - WEIGHT[one.target.importance],
  );
  return heaviest
    .slice(0, MOST_SHOWN)
    .map(
      ({ target: { file, lines, code }, how }) =>
        `${file.path}:${lines[0]}: no test fails when ${how}: ${oneLine(code, 200)}`,
    );
}
