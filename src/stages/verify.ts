import { masker } from "../agents/secrets.ts";
import { type JobContext, Unprepared } from "../jobs/job.ts";
import { openReadingCache } from "../jobs/ladder-cache.ts";
import type { Rung } from "../settings/schema.ts";
import { type Kind, needsProof } from "../settings/vocabulary.ts";
import { treeOf } from "../system/commits.ts";
import { takingTurns } from "../system/lock.ts";
import { clip, oneLine } from "../system/text.ts";
import { pathsOf } from "../verify/change.ts";
import { describeBaseline } from "../verify/compare.ts";
import { planCrossing } from "../verify/crossing.ts";
import { movesOf } from "../verify/moves.ts";
import { nothingToProve, whyUnproved } from "../verify/proof.ts";
import { diffReservations } from "../verify/reservations.ts";
import { classifier, matcher } from "../verify/test-files.ts";
import type { Measurement, Refusal } from "../verify/verdict.ts";
import { reserveAltered } from "./verify-altered.ts";
import { baselinesFor, requireFormatApart, requireSetUp, runAtBase } from "./verify-baseline.ts";
import { findProof, tryOldTests } from "./verify-crossed.ts";
import { openFlakyTests } from "./verify-flaky.ts";
import { describeFounding, isFounding, verifyFounding } from "./verify-founding.ts";
import type { Gate, Passed } from "./verify-gate.ts";
import { readDiff } from "./verify-git.ts";
import { type Climb, climb } from "./verify-rungs.ts";

const NO_RUNG = "No rung is configured, so nothing was run: add `verify` to foldloop.yaml";
const BASELINE_CHARACTERS = 12_000;

/** Tasks that are written side by side share one baseline, and few test suites can run twice at once. */
const inTurn = takingTurns();

/** What the ladder says of the base, for the writer's prompt. It throws `Trouble` where the base cannot run at all. */
export function measureBaseline(context: JobContext, base: string): Promise<string> {
  return inTurn(() => describeBase(context, base));
}

async function describeBase(context: JobContext, base: string): Promise<string> {
  const { repository, settings } = context;
  if (await isFounding(context, base)) return describeFounding(context);
  const point = { commit: base, tree: await treeOf(repository, base) };
  // A rung with `paths` is slow, or it would have none, and most changes never need it.
  const always = settings.verify.filter(({ paths }) => paths === undefined);
  if (always.length === 0 && (settings.setup ?? settings.up) !== undefined) await runAtBase(context, point, []);
  if (settings.verify.length === 0) return "No rung is configured: no command will check this change.";
  const cache = openReadingCache(context);
  const baselines = await baselinesFor(context, cache, point, always);
  for (const baseline of baselines) {
    await requireSetUp(context, cache, point, baseline);
    requireFormatApart(baseline);
  }
  const mask = masker(repository, settings);
  const paragraphs = settings.verify.map((rung) => {
    const reading = baselines.find((baseline) => baseline.rung === rung)?.reading;
    const state = reading
      ? describeBaseline(reading, rung.tests)
      : `Not measured yet: it runs, at base too, only for a change in ${rung.paths?.join(", ")}.`;
    return clip(
      mask(`${rung.name}: \`${rung.run}\`\n${state}`),
      Math.floor(BASELINE_CHARACTERS / settings.verify.length),
    );
  });
  return paragraphs.join("\n\n");
}

interface Change {
  /** An ancestor of `commit`. */
  base: string;
  commit: string;
  kind: Kind;
  /** All that matters is that no failure is new. */
  ladderOnly?: boolean;
}

/** The verify gate. */
export function verifyChange(context: JobContext, change: Change): Promise<Measurement> {
  // A worker runs one ladder at a time by itself.
  return context.settings.temporal ? measureChange(context, change) : inTurn(() => measureChange(context, change));
}

async function measureChange(context: JobContext, change: Change): Promise<Measurement> {
  const { repository, settings } = context;
  if (await isFounding(context, change.base)) return verifyFounding(context, change.commit);
  const mask = masker(repository, settings);
  const diff = await readDiff(repository, change.base, change.commit);
  const gate: Gate = {
    ...diff,
    context,
    cache: openReadingCache(context),
    flaky: openFlakyTests(repository, mask),
    renames: movesOf(diff.files),
    notes: [],
    reservations: [],
  };
  const touched = pathsOf(diff.files);
  const rungs = settings.verify.filter(({ paths }) => paths === undefined || touched.some(matcher(paths)));
  const { refusal, ...climbed } = await climbOrRefuse(gate, rungs);
  const proof = refusal || change.ladderOnly ? undefined : await cross(gate, climbed.passed, change.kind);

  const plain = (sentence: string): string => oneLine(mask(sentence));
  const ladder = settings.verify.map((rung) => `${rung.name}: ${sentenceFor(rung, rungs, climbed)}`);
  return {
    refusal: refusal && { ...refusal, summary: plain(refusal.summary), details: mask(refusal.details) },
    sentences: [
      ...(ladder.length > 0 ? ladder : [NO_RUNG]),
      ...(proof ? [proof.sentence] : []),
      ...new Set(gate.notes),
    ].map(plain),
    reservations: [...new Set(gate.reservations)].map(plain),
    proved: proof?.proved ?? false,
    wantsTest: proof?.wantsTest ?? false,
  };
}

async function climbOrRefuse(gate: Gate, rungs: readonly Rung[]): Promise<Climb & { refusal: Refusal | undefined }> {
  try {
    const climbed = await climb(gate, rungs);
    return { ...climbed, refusal: climbed.stopped?.refusal };
  } catch (error) {
    if (!(error instanceof Unprepared)) throw error;
    // If the base cannot be set up either, this throws: an outage is not the work's fault.
    await runAtBase(gate.context, gate.base, []);
    const summary = `The base can be set up, and the change cannot: ${oneLine(error.message, 400)}`;
    return { passed: [], refusal: { summary, details: error.message, repairable: true } };
  }
}

function sentenceFor(rung: Rung, rungs: readonly Rung[], { passed, stopped }: Climb): string {
  if (!rungs.includes(rung)) return `skipped, as the change touches nothing in ${rung.paths?.join(", ")}`;
  if (stopped?.rung === rung) return stopped.sentence;
  const notRun = stopped ? `not run, as ${stopped.rung.name} did not pass` : "not measured";
  return passed.find((one) => one.rung === rung)?.comparison.sentence ?? notRun;
}

interface Proof {
  sentence: string;
  proved: boolean;
  wantsTest: boolean;
}

/** Crosses the code with the tests, and adds the reservations that this and the diff raise. */
async function cross(gate: Gate, passed: readonly Passed[], kind: Kind): Promise<Proof> {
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
