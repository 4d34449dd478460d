import type { CommitRange } from "../../diff/change.ts";
import { classifier } from "../../diff/test-files.ts";
import type { JobContext } from "../../jobs/job.ts";
import type { Comparing, Passed } from "../../ladder/climb-state.ts";
import type { ProofResult } from "../../ladder/measure.ts";
import { measureChange } from "../../ladder/measure.ts";
import type { Measurement } from "../../ladder/verdict.ts";
import { type Kind, needsProof } from "../../settings/vocabulary.ts";
import { reserveAltered } from "./altered.ts";
import { findProof, tryOldTests } from "./crossed.ts";
import { planCrossing } from "./crossing.ts";
import { nothingToProve, whyUnproved } from "./proof.ts";
import { diffReservations } from "./reservations.ts";

/** Runs the ladder on a change, and looks for a test that proves it. */
export function verifyChange(context: JobContext, change: CommitRange & { kind: Kind }): Promise<Measurement> {
  return measureChange(context, change, (gate, passed) => cross(gate, passed, change.kind));
}

/** Crosses the code with the tests, and adds the reservations that this and the diff raise. */
async function cross(gate: Comparing, passed: readonly Passed[], kind: Kind): Promise<ProofResult> {
  const { settings } = gate.context;
  const classify = classifier(settings.testFiles);
  const crossing = planCrossing(gate.files, classify);
  const testRungs = passed.filter(({ rung }) => rung.tests);
  const noRung = settings.verify.some(({ tests }) => tests)
    ? "every test rung was skipped"
    : "no rung has `tests: true`";
  const obstacle = testRungs.length === 0 ? noRung : nothingToProve(crossing);
  const proof = obstacle === undefined ? await findProof(gate, crossing, testRungs) : undefined;
  await tryOldTests(gate, crossing, testRungs);
  for (const one of passed) await reserveAltered(gate, one);
  gate.reservations.push(
    ...diffReservations(gate.files, { settings, classify, rootManifest: gate.rootManifest }, gate.reservations),
  );

  if (proof !== undefined) return { sentence: proof, proved: true, wantsTest: false };
  const excuse = needsProof(kind) ? "" : `; a change of the kind "${kind}" needs no proof`;
  return {
    sentence: `Not proved: ${obstacle ?? whyUnproved(crossing)}${excuse}`,
    proved: false,
    wantsTest: needsProof(kind) && obstacle === undefined && !crossing.inlineTests,
  };
}
