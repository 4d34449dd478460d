import { INPUT_FOLDER } from "../../agents/agent.ts";
import type { Finding, OpenFinding, TaskRun, Work } from "../../board/run.ts";
import { briefOf, type RecordedTask } from "../../board/task.ts";
import { probeToReview } from "../../deliveries/ship/probe.ts";
import { endStreak, recordRoleFailure } from "../../engine/attempts/block.ts";
import { FINDINGS } from "../../engine/calls/answers.ts";
import { briefParts, bullets, type Part } from "../../engine/calls/prompt.ts";
import { runAgent } from "../../engine/calls/run-agent.ts";
import { type Engine, jobContext, update } from "../../engine/engine.ts";
import { describeFinding } from "../../engine/next-step.ts";
import type { AgentJob } from "../../jobs/agent-job.ts";
import { findAgent } from "../../settings/roles.ts";
import { PLAIN_DIFF } from "../../system/commits.ts";
import { git } from "../../system/git.ts";
import type { Repository } from "../../system/repository.ts";
import { fenced, oneLine, plural } from "../../system/text.ts";

const MAX_INLINE_DIFF = 150_000;
const WHOLE_DIFF = "whole-change.diff";

/** As many whole files as fit, smallest first, so that one lockfile cannot crowd out the code. */
function fitDiff(diff: string): { shown: string; leftOut: string[] } {
  const files = diff.split(/^(?=diff --git )/m);
  let room = MAX_INLINE_DIFF;
  const tooMuch = new Set<string>();
  for (const file of files.toSorted((one, other) => one.length - other.length)) {
    room -= file.length;
    if (room < 0) tooMuch.add(file);
  }
  return {
    shown: files.filter((file) => !tooMuch.has(file)).join(""),
    leftOut: [...tooMuch].slice(0, 200).map((file) => file.slice("diff --git ".length, file.indexOf("\n"))),
  };
}

/** A change as the parts of a prompt. What does not fit there comes as a file. */
export async function diffParts(
  { root }: Repository,
  from: string,
  to: string,
  flags: string[] = [],
): Promise<{ parts: Part[]; files: AgentJob["files"]; isEmpty: boolean }> {
  const diff = await git(root, ["diff-tree", "-r", "-p", ...PLAIN_DIFF, ...flags, from, to]);
  const { shown, leftOut } = fitDiff(diff);
  const rest = leftOut.length > 0 && `Read these in ${INPUT_FOLDER}/${WHOLE_DIFF}:\n\n${bullets(leftOut)}`;
  return {
    parts: [
      ["The diff", fenced(shown, "diff")],
      ["Too long to show here", rest],
    ],
    files: rest ? [{ name: WHOLE_DIFF, text: diff }] : [],
    isEmpty: diff === "",
  };
}

const isDoubt = ({ severity }: Finding): boolean => severity === "judgement";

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

/** A fresh, read-only agent reads the diff against the brief and the measurements. */
export async function review(
  engine: Engine,
  task: RecordedTask,
  progress: TaskRun,
  work: Work,
  reviewer: string,
): Promise<void> {
  const agent = findAgent(engine.settings, reviewer);
  if (!agent) return;
  engine.emit({ type: "step", task: task.id, step: `reviewing, by ${reviewer}` });
  const brief = briefOf(task).hash;
  const diff = await diffParts(engine.repository, progress.base, work.commit);
  const { parts, files } = briefParts(engine, task);
  const { sentences = [], reservations = [] } = progress.measured ?? {};
  const claims = [
    work.message,
    work.summary,
    work.untestable && `No test can show it, because: ${work.untestable}`,
  ].filter(Boolean);
  // What another reviewer has said of this very work is not this one's to clear.
  const isEarlier = (one: OpenFinding): boolean =>
    one.reviewer === reviewer || (isDoubt(one) && one.tree !== work.tree);
  const earlier = (progress.findings ?? []).filter(isEarlier);
  const reply = await runAgent(engine, jobContext(engine, task), {
    key: task.record.key,
    role: "reviewer",
    agent,
    commit: work.commit,
    tree: work.tree,
    files: [...files, ...diff.files],
    parts: [
      ...parts,
      ["What the loop measured", bullets([...sentences, ...reservations.map((doubt) => `Reservation: ${doubt}`)])],
      ["What the author claims, which nothing has checked", fenced(claims.join("\n\n"))],
      probeToReview(work.probe),
      ...earlierParts(earlier),
      ...diff.parts,
    ],
    form: FINDINGS,
  });
  if ("failure" in reply) return recordRoleFailure(engine, task, "reviewer", reply.failure);

  const findings = reply.answer.findings.map(({ severity, file, message }) => ({
    severity,
    file: oneLine(file, 300),
    message: oneLine(message),
  }));
  const open = [
    ...(progress.findings ?? []).filter((one) => !isEarlier(one)),
    ...earlier.filter(isDoubt).filter((_, index) => !reply.answer.cleared.includes(index + 1)),
    ...findings.map((finding) => ({ ...finding, reviewer, tree: work.tree })),
  ];
  update(engine, task.record.key, (record) => {
    record.stumbles = 0;
    if (record.progress?.id !== progress.id) return;
    const others = record.progress.reviews.filter((other) => other.reviewer !== reviewer);
    record.progress.reviews = [...others, { reviewer, by: reply.by, brief, findings }];
    record.progress.findings = [...new Map(open.map((one) => [one.severity + describeFinding(one), one])).values()];
  });
  endStreak(engine, "reviewer");
  const blockers = findings.filter(({ severity }) => severity === "blocker").length;
  const found =
    findings.length === 0 ? "no findings" : `${plural(findings.length, "finding")}, ${plural(blockers, "blocker")}`;
  engine.emit({ type: "result", task: task.id, good: blockers === 0, message: `review: ${found}` });
}
