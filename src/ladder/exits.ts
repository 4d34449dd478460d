import { listed, pathOf } from "../diff/change.ts";
import type { Comparing, Passed } from "./climb-state.ts";
import { namesIn, neverReached } from "./early-exit.ts";
import { filesHolding } from "./read-diff.ts";

const LEAVES_TESTS_OUT = /--test-(name-pattern|skip-pattern|only)/;
const MOST_NAMES = 100;

/** Fails a run that passed its comparison although one of its files stopped before its last test. */
export async function refuseEarlyExits(gate: Comparing, run: Passed): Promise<Passed> {
  const { rung, baseline, reading, comparison } = run;
  const reported = namesIn(reading);
  const manifests = gate.files.flatMap(({ after }) => (after?.path.endsWith("package.json") ? after.text : []));
  const filtered = [rung.run, gate.rootManifest, ...manifests].some((text) => LEAVES_TESTS_OUT.test(text));
  if (comparison.outcome !== "passed" || !reported || filtered) return run;

  const gone = new Set([...(namesIn(baseline) ?? [])].filter((name) => !reported.has(name)));
  const changed = new Set(gate.files.map(pathOf));
  const holders = await filesHolding(gate.context.repository, gate.change.commit, [...gone].slice(0, MOST_NAMES));
  const untouched = holders.filter(({ path }) => !changed.has(path)).map((one) => ({ before: one, after: one }));
  const call = { reported, gone, hollow: reading.parts.flatMap(({ hollow }) => hollow) };
  const lost = [...gate.files, ...untouched].flatMap((file) =>
    neverReached(file, call).map((name) => `${pathOf(file)} > ${name}`),
  );
  if (lost.length === 0) return run;
  const sentence = `a test file ended early with the change, as it does on \`process.exit\`, and never reported ${listed(lost)}`;
  return { ...run, comparison: { ...comparison, outcome: "failed", sentence } };
}
