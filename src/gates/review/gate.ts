// A fresh, read-only agent reads the diff against the brief and the measurements. With several, all findings count.

import type { GateResult, TaskRun, Work } from "../../board/run.ts";
import { briefOf } from "../../board/task.ts";
import { recordRoleFailure } from "../../engine/attempts/block.ts";
import { diffParts } from "../../engine/calls/diff-parts.ts";
import type { ReviewFinding } from "../../engine/calls/findings.ts";
import { describeFinding, FINDINGS } from "../../engine/calls/findings.ts";
import { briefParts, bullets, type Part } from "../../engine/calls/prompt.ts";
import { runAgent } from "../../engine/calls/run-agent.ts";
import { type Engine, jobContext, updateRun } from "../../engine/engine.ts";
import type { Evidence, Gate, Subject } from "../../engine/feature.ts";
import { policyOf } from "../../engine/feature.ts";
import { agentsFor, findAgent } from "../../settings/roles.ts";
import type { Settings } from "../../settings/schema.ts";
import { clip, fenced, hash, oneLine, plural } from "../../system/text.ts";

export interface AgentReview {
  /** The reviewer that the settings name, and the agent that answered, which may be the fallback. */
  reviewer: string;
  by: string;
  /** What it was about, besides the tree. */
  brief: string;
  fields?: Work["fields"];
  findings: ReviewFinding[];
}

interface Reviewed extends GateResult {
  reviews: AgentReview[];
}

/** A finding, with whose it is and which work it was about. */
interface OpenFinding extends ReviewFinding {
  reviewer: string;
  tree: string;
}

const NAME = "review";

/** Each reviewer's last findings, and every doubt that none has cleared. Unlike the reviews, they outlive a repair. */
const openFindings = ({ workNotes }: TaskRun): OpenFinding[] => (workNotes?.[NAME] as OpenFinding[] | undefined) ?? [];

export const reviewsOf = ({ results }: TaskRun): AgentReview[] =>
  (results[NAME] as Reviewed | undefined)?.reviews ?? [];

const isDoubt = ({ severity }: ReviewFinding): boolean => severity === "judgement";
const reviewersOf = (settings: Settings): string[] => agentsFor(settings, "reviewer").map(({ name }) => name);
const keyOf = (names: string[], brief: string, fields: Work["fields"] = {}): string =>
  hash(names.toSorted(), brief, fields);

/** What must be repaired, one finding a line. */
function faultsIn(reviews: readonly AgentReview[]): string {
  const faults = reviews.flatMap(({ findings }) => findings).filter((finding) => !isDoubt(finding));
  return faults.map((finding) => `${finding.severity}: ${describeFinding(finding)}`).join("\n");
}

export const gate: Gate<Reviewed> = {
  name: NAME,
  role: "reviewer",
  guess: "The writer and the reviewer read the brief differently",
  key: (settings, task, work) => keyOf(reviewersOf(settings), briefOf(task).hash, work?.fields),

  /** One reviewer a step. The result has the gate's key only once all have answered. */
  async judge(engine, subject, last, earlier) {
    const { settings, brief, work } = subject;
    const wanted = reviewersOf(settings);
    const reviews = (last?.reviews ?? []).filter(
      (one) => wanted.includes(one.reviewer) && keyOf([], one.brief, one.fields) === keyOf([], brief, work.fields),
    );
    const due = (): string[] => wanted.filter((name) => !reviews.some(({ reviewer }) => reviewer === name));
    const [next] = due();
    if (next !== undefined) {
      const given = await review(engine, subject, next, earlier);
      if (!given) return undefined;
      reviews.push(given);
    }
    if (due().length > 0) return { key: "", reviews };
    const blocker = reviews.flatMap(({ findings }) => findings).find(({ severity }) => severity === "blocker");
    const summary = blocker && `The reviewer found a blocker: ${clip(describeFinding(blocker), 400)}`;
    const refusal = summary ? { summary, details: faultsIn(reviews), repairable: true } : undefined;
    return { key: keyOf(wanted, brief, work.fields), reviews, refusal };
  },

  request(_, { reviews }, repairsLeft) {
    const problem = faultsIn(reviews);
    const ask =
      "Your work so far is in this directory. The reviewer asks for these small corrections; make them and nothing else.";
    // The last repair is kept for whatever tidying might break.
    return problem && repairsLeft > 1 ? { reason: "tidy", step: "tidying", ask, problem } : undefined;
  },

  report({ run }, result) {
    const reviews = result?.reviews ?? [];
    const unrepaired = [...reviews.flatMap(({ findings }) => findings), ...openFindings(run).filter(isDoubt)].map(
      (finding) => `${isDoubt(finding) ? "The reviewer's doubt" : "Not corrected"}: ${describeFinding(finding)}`,
    );
    return {
      measured: reviews.map(
        ({ by, findings }) =>
          `Review by ${by}: ${findings.length > 0 ? plural(findings.length, "finding") : "no findings"}.`,
      ),
      reservations: [...new Set(unrepaired), ...(result ? [] : ["No reviewer has read this commit."])],
    };
  },
};

function earlierParts(earlier: readonly OpenFinding[]): Part[] {
  const faults = earlier.filter((one) => !isDoubt(one)).map((one) => `${one.severity}: ${describeFinding(one)}`);
  const doubts = earlier.filter(isDoubt).map((one, index) => `${index + 1}. ${describeFinding(one)}`);
  const clearing =
    'The owner is shown each of these unless you clear it. Where the change as it is now settles one, put its number in a list called `cleared` beside `findings`, as in `"cleared": [1]`. Do not report them again.';
  return [
    [
      "What an earlier review wanted repaired",
      faults.length > 0 && `Report again whichever still holds.\n\n${fenced(faults.join("\n"))}`,
    ],
    ["Doubts from an earlier review", doubts.length > 0 && `${clearing}\n\n${fenced(doubts.join("\n"))}`],
  ];
}

async function review(
  engine: Engine,
  subject: Subject,
  reviewer: string,
  { measured, reservations }: Evidence,
): Promise<AgentReview | undefined> {
  const { task, run, work, brief } = subject;
  const agent = findAgent(engine.settings, reviewer);
  if (!agent) return undefined;
  engine.emit({ type: "step", task: task.id, step: `reviewing with ${reviewer}` });
  const diff = await diffParts(engine.repository, run.base, work.commit);
  const { parts, files } = await briefParts(engine, task);
  const claims = [
    work.message,
    work.summary,
    work.untestable && `No test can show it, because: ${work.untestable}`,
  ].filter(Boolean);
  // What another reviewer has said of this very work cannot be cleared by this one.
  const isEarlier = (one: OpenFinding): boolean =>
    one.reviewer === reviewer || (isDoubt(one) && one.tree !== work.tree);
  const earlier = openFindings(run).filter(isEarlier);
  const reply = await runAgent(engine, jobContext(engine, task), {
    key: task.record.key,
    role: "reviewer",
    agent,
    commit: work.commit,
    tree: work.tree,
    files: [...files, ...diff.files],
    parts: [
      ...parts,
      ["What the loop measured", bullets([...measured, ...reservations.map((doubt) => `Reservation: ${doubt}`)])],
      ["What the author claims, which nothing has checked", fenced(claims.join("\n\n"))],
      ...policyOf(engine, task).fields.flatMap((field) => {
        const value = work.fields?.[field.name];
        return value ? [field.review(value)] : [];
      }),
      ...earlierParts(earlier),
      ...diff.parts,
    ],
    form: FINDINGS,
  });
  if ("failure" in reply) return void recordRoleFailure(engine, task, "reviewer", reply.failure);

  const findings = reply.answer.findings.map(({ severity, file, message }) => ({
    severity,
    file: oneLine(file, 300),
    message: oneLine(message),
  }));
  const open = [
    ...openFindings(run).filter((one) => !isEarlier(one)),
    ...earlier.filter(isDoubt).filter((_, index) => !reply.answer.cleared.includes(index + 1)),
    ...findings.map((finding) => ({ ...finding, reviewer, tree: work.tree })),
  ];
  const given = { reviewer, by: reply.by, brief, fields: work.fields, findings };
  // The review is stored with its notes, so that a crash cannot separate them.
  updateRun(engine, subject, (stored) => {
    const distinct = new Map(open.map((one) => [one.severity + describeFinding(one), one]));
    stored.workNotes = { ...stored.workNotes, [NAME]: [...distinct.values()] };
    const partial: Reviewed = {
      key: "",
      reviews: [...reviewsOf(stored).filter((one) => one.reviewer !== reviewer), given],
    };
    stored.results[NAME] = partial;
  });
  const blockers = findings.filter(({ severity }) => severity === "blocker").length;
  const found =
    findings.length === 0 ? "no findings" : `${plural(findings.length, "finding")}, ${plural(blockers, "blocker")}`;
  engine.emit({ type: "result", task: task.id, good: blockers === 0, message: `review: ${found}` });
  return given;
}
