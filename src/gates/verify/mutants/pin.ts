// Breaks a change's lines, one at a time, to see whether the tests notice.

import { type ChangedFile, pathOf } from "../../../diff/change.ts";
import { isSource } from "../../../diff/test-files.ts";
import type { MeasureState, RungResult } from "../../../ladder/measure-state.ts";
import { type Grammar, grammarOf, type Parse, parserFor } from "../../../system/syntax.ts";
import type { Proof } from "../mixed-runs.ts";
import { causeOnOldCode } from "../proof.ts";
import { newTests, type SplitChange } from "../split-change.ts";
import { type FileHunks, readHunks } from "./hunks.ts";
import { findMoves } from "./moves.ts";
import { type MutantPlan, runMutants } from "./run.ts";
import { isWatched, judgeChange, type MutantRuns, type Tried } from "./score.ts";
import { chooseTargets, filesToBreak, type Target } from "./targets.ts";

const LEAST_BUDGET_MS = 60_000;

function budgetOf({ context }: MeasureState, ladder: readonly RungResult[]): number {
  const ladderMs = ladder.reduce((sum, { reading }) => sum + (reading.ms ?? 0), 0);
  return context.settings.limits.mutantTime ?? Math.max(2 * ladderMs, LEAST_BUDGET_MS);
}

async function sourceOf({ context }: MeasureState, split: SplitChange): Promise<FileHunks[]> {
  const broken: ChangedFile[] = filesToBreak(split.code);
  const removed = split.code.filter((file) => !file.after && isSource(pathOf(file)));
  const files: FileHunks[] = [];
  for (const file of [...broken, ...removed]) files.push(await readHunks(context.repository, file));
  return files;
}

async function targetsOf(files: readonly FileHunks[], split: SplitChange, withMoved: boolean): Promise<Target[]> {
  const parsers = new Map<Grammar, Parse>();
  for (const file of files) {
    const grammar = grammarOf(pathOf(file));
    if (grammar) parsers.set(grammar, await parserFor(grammar));
  }
  const tests = newTests(split).map(({ after }) => after?.text ?? "");
  return chooseTargets(files, { parsers, tests: tests.join("\n"), withMoved });
}

/** Tries the mutants of a change that a test fails without. `ladder` has every rung that ran. */
export async function breakChange(
  state: MeasureState,
  split: SplitChange,
  ladder: readonly RungResult[],
  { passed, failures }: Proof,
): Promise<MutantRuns> {
  const written = newTests(split).filter(({ role }) => role === "case");
  const own = written.map((file) => (file.inline ? undefined : pathOf(file)));
  const untouched = failures.filter((failure) => causeOnOldCode(failure, split) !== "written" || own.length === 0);
  const source = await sourceOf(state, split);
  const plan: MutantPlan = {
    targets: await targetsOf(source, split, false),
    rungs: [passed, ...ladder.filter((one) => one.rung.tests && one !== passed)],
    files: [...own, ...untouched.map(({ file }) => file)],
    budgetMs: budgetOf(state, ladder),
    counts: () => true,
    suffices: (tried) => judgeChange(tried) === "pinned",
  };
  return creditMove(state, plan, await runMutants(state, plan), source);
}

/** A move that the tests pin counts as one mutant noticed. It is tried only where that would decide the verdict. */
async function creditMove(
  state: MeasureState,
  plan: MutantPlan,
  runs: MutantRuns,
  source: readonly FileHunks[],
): Promise<MutantRuns> {
  if (runs.spentMs === undefined || judgeChange(runs.tried) !== "weak") return runs;
  const [move] = findMoves(source);
  if (!move) return runs;
  const credited: Tried[] = [...runs.tried, { target: move.undone, outcome: "killed" }];
  if (!plan.suffices(credited)) return runs;
  const { tried } = await runMutants(state, {
    ...plan,
    targets: [move.alone, move.undone],
    budgetMs: plan.budgetMs - runs.spentMs,
    suffices: () => true,
  });
  return tried[0]?.outcome === "survived" && tried[1]?.outcome === "killed" ? { ...runs, tried: credited } : runs;
}

/** Tries the mutants of a refactor. Only the old tests count, since the writer had no hand in them. */
export async function breakRefactor(
  state: MeasureState,
  split: SplitChange,
  ladder: readonly RungResult[],
): Promise<MutantRuns> {
  return runMutants(state, {
    targets: await targetsOf(await sourceOf(state, split), split, true),
    rungs: ladder.filter(({ rung }) => rung.tests),
    files: [],
    budgetMs: budgetOf(state, ladder),
    counts: (failure) => causeOnOldCode(failure, split) !== "written",
    suffices: isWatched,
  });
}
