// Brings a task record from format 1 to format 2. The record is written in the new format when it next changes.

import type { TaskRecord } from "./record.ts";
import type {
  GateResult,
  GateResults,
  ReceiptSection,
  Strike,
  TaskRun,
  VerdictRecord,
  Work,
  WriterOutput,
} from "./run.ts";

interface Probed {
  probe?: string;
}

type OldWork = Work & Probed;
type OldResult = Omit<GateResult, "key"> & { gate: string; kind?: string; brief?: string; proved?: boolean };
type OldStrike = Strike & { work?: OldWork; measured?: OldResult };

interface OldRun extends Omit<TaskRun, "status" | "repairs" | "results">, Probed {
  branched?: boolean;
  outcome?: "handed-over" | "refused";
  repairs: number;
  askedForTest: boolean;
  delivery?: Omit<WriterOutput, "reason"> & Probed & { errand: string };
  measured?: OldResult;
  checked?: OldResult;
  reviews: object[];
  findings?: object[];
  spec?: object;
}

interface OldRecord extends Omit<TaskRecord, "version" | "roleFailures"> {
  stumbles: number;
  progress?: OldRun;
  ruling?: Omit<VerdictRecord, "name" | "receipt"> & Probed & { verdict: VerdictRecord["name"]; receipt: string };
  ejections?: OldStrike[];
}

function withFields<T extends Probed>({ probe, ...rest }: T): Omit<T, "probe"> & Pick<Work, "fields"> {
  return { ...rest, ...(probe && { fields: { probe } }) };
}

function resultsOf({ measured, checked, reviews = [], work }: Partial<OldRun> & { work?: OldWork }): GateResults {
  const keyed = ({ gate, kind, brief, ...rest }: OldResult): GateResult => ({
    ...rest,
    key: `${kind ?? brief} ${gate}`,
  });
  // With no key the gate looks at the reviews again, and finds that it need not ask for them.
  const review = { key: "", reviews: reviews.map((one) => ({ ...one, fields: work && withFields(work).fields })) };
  return {
    ...(measured && { verify: keyed(measured) }),
    ...(reviews.length > 0 && { review }),
    ...(checked && { check: { ...keyed(checked), isQueued: true } }),
  };
}

function strikeOf({ measured, work, ...rest }: OldStrike): Strike {
  return { ...rest, work: work && withFields(work), results: resultsOf({ measured }) };
}

function runOf(old: OldRun): TaskRun {
  const { branched, outcome, askedForTest, delivery, measured, checked, reviews, findings, spec, ...rest } = old;
  const outputOf = ({ errand, ...output }: NonNullable<typeof delivery>): WriterOutput =>
    withFields({ ...output, reason: errand });
  return {
    ...withFields(rest),
    status: outcome ?? (branched ? "queued" : "running"),
    repairs: Array.from({ length: old.repairs }, (_, nth) => (askedForTest && nth === 0 ? "add-test" : "repair")),
    strikes: old.strikes.map(strikeOf),
    earlier: old.earlier.map(strikeOf),
    output: delivery && outputOf(delivery),
    work: old.work && withFields<OldWork>(old.work),
    results: resultsOf(old),
    workNotes: { review: findings },
    taskNotes: { check: spec && { ...spec, run: old.id } },
  };
}

/** Format 1 kept the receipt as text: blocks of a heading and bullets, of which the last listed commands. */
function sectionsOf(receipt: string): ReceiptSection[] {
  return receipt
    .split("\n\n")
    .slice(0, -1)
    .map((block) => {
      const [heading = "", ...bullets] = block.split("\n");
      const hasShots = heading.startsWith("What the running app showed");
      return hasShots ? { heading, lines: [], hasShots } : { heading, lines: bullets.map((line) => line.slice(2)) };
    });
}

export function migrateRecord({ stumbles, progress, ruling, ejections, blocked, ...rest }: OldRecord): TaskRecord {
  const verdictOf = ({ verdict, receipt, ...old }: NonNullable<typeof ruling>): VerdictRecord =>
    withFields({ ...old, name: verdict, receipt: sectionsOf(receipt) });
  const closedPull = /^Pull request #(\d+) was closed/.exec(blocked?.reason ?? "")?.[1];
  return {
    ...rest,
    ...(ejections && { ejections: ejections.map(strikeOf) }),
    version: 2,
    roleFailures: stumbles,
    blocked: blocked && { ...blocked, ...(closedPull && { about: `pull ${closedPull}` }) },
    run: progress && runOf(progress),
    verdict: ruling && verdictOf(ruling),
  };
}
