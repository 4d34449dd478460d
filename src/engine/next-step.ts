import type { Checked, Finding, Strike, TaskRun, Work, WriteReason } from "../board/run.ts";
import type { Kind } from "../settings/vocabulary.ts";
import { clip, plural } from "../system/text.ts";

/** What is true of a task now, which recorded results are held against. */
export interface Now {
  /** The hash of its brief. */
  brief: string;
  kind: Kind;
  /** The hash of the settings that define the verify gate. */
  gate: string;
  /** The same for the UI check; undefined where there is no app to check. */
  check: string | undefined;
  reviewers: string[];
  repairs: number;
}

export type NextStep =
  | { do: "write"; errand: WriteReason; problem?: string }
  | { do: "verify"; work: Work }
  | { do: "review"; work: Work; reviewer: string }
  | { do: "check"; work: Work }
  | { do: "strike"; strike: Strike }
  /** The gate can say neither yes nor no. */
  | { do: "give-up"; stage: "verify" | "check"; summary: string; details: string }
  | { do: "hand-over"; work: Work };

export function describeFinding({ file, message }: Finding): string {
  return file ? `${file}: ${message}` : message;
}

export function standingFindings({ reviews }: TaskRun, { brief, reviewers }: Now): Finding[] {
  return reviews
    .filter((review) => review.brief === brief && reviewers.includes(review.reviewer))
    .flatMap(({ findings }) => findings);
}

export function standingCheck({ checked }: TaskRun, { brief, check }: Now): Checked | undefined {
  return checked?.brief === brief && checked.gate === check ? checked : undefined;
}

/** What the reviews of this work have found, and the doubts about its earlier forms that no review has cleared. */
export function unrepairedFindings(progress: TaskRun, now: Now): Finding[] {
  const doubts = (progress.findings ?? []).filter(({ severity }) => severity === "judgement");
  return [...standingFindings(progress, now), ...doubts];
}

/** For work whose tree is new: no gate has seen it. */
export function unjudged(): Pick<TaskRun, "measured" | "reviews" | "checked"> {
  return { measured: undefined, reviews: [], checked: undefined };
}

/** A writer that keeps notes in its task's file edits the brief in every run. Past this, the reviewer reads the new text. */
const MOST_REWRITES = 2;

/** The whole road from a brief to a verdict, as a function of what has been recorded. So a restart repeats nothing. */
export function nextStep(progress: TaskRun, now: Now): NextStep {
  const { work, measured } = progress;
  if (!work) return { do: "write", errand: "write" };
  const hasWriter = progress.mode === "write";
  if (hasWriter && work.brief !== now.brief && (progress.rewrites ?? 0) < MOST_REWRITES)
    return { do: "write", errand: "new-brief" };
  if (measured?.kind !== now.kind || measured.gate !== now.gate) return { do: "verify", work };

  const repairsLeft = hasWriter ? now.repairs - progress.repairs : 0;
  const mayAsk = (errand: WriteReason, keeping = 0): boolean =>
    repairsLeft > keeping && !work.declined.includes(errand);
  const repairOrStrike = (summary: string, details: string, guess: string): NextStep => {
    if (mayAsk("repair")) return { do: "write", errand: "repair", problem: `${summary}\n\n${details}`.trim() };
    const hypothesis = work.hypothesis ? `${work.hypothesis} (the writer's)` : `${guess} (the loop's guess)`;
    return { do: "strike", strike: { summary, details, hypothesis } };
  };
  const effort = work.declined.includes("repair")
    ? "the writer saw no way to repair it"
    : progress.repairs > 0
      ? `${plural(progress.repairs, "repair")} did not reach the cause`
      : "no repair was tried";

  if (measured.refusal) {
    const { summary, details, repairable } = measured.refusal;
    if (!repairable) return { do: "give-up", stage: "verify", summary, details };
    return repairOrStrike(
      summary,
      details,
      `The change collides with behaviour that the ladder pins, and ${effort}; the brief may need to say which should give way`,
    );
  }
  // Before the review, which would otherwise be paid for twice.
  if (measured.wantsTest && !progress.askedForTest && !work.untestable && mayAsk("add-test")) {
    return { do: "write", errand: "add-test", problem: measured.sentences.join("\n") };
  }

  const hasReviewed = (name: string): boolean =>
    progress.reviews.some(({ reviewer, brief }) => reviewer === name && brief === now.brief);
  const reviewer = now.reviewers.find((name) => !hasReviewed(name));
  if (reviewer !== undefined) return { do: "review", work, reviewer };

  const findings = standingFindings(progress, now);
  const toRepair = findings.filter(({ severity }) => severity !== "judgement");
  const problem = toRepair.map((finding) => `${finding.severity}: ${describeFinding(finding)}`).join("\n");
  const blocker = findings.find(({ severity }) => severity === "blocker");
  if (blocker) {
    const summary = `The reviewer found a blocker: ${clip(describeFinding(blocker), 400)}`;
    return repairOrStrike(summary, problem, `The writer and the reviewer read the brief differently, and ${effort}`);
  }
  // The last repair is kept for whatever tidying might break.
  if (toRepair.length > 0 && mayAsk("tidy", 1)) return { do: "write", errand: "tidy", problem };

  const checked = standingCheck(progress, now);
  if (now.check !== undefined && !checked) return { do: "check", work };
  if (checked?.refusal) {
    const { summary, details, repairable } = checked.refusal;
    if (!repairable) return { do: "give-up", stage: "check", summary, details };
    return repairOrStrike(summary, details, `The running app takes a path that the tests do not, and ${effort}`);
  }
  return { do: "hand-over", work };
}
