import { loadRecord } from "../../board/record.ts";
import type { Strike, TaskRun, WriteReason } from "../../board/run.ts";
import { briefOf, newFeedback, type RecordedTask } from "../../board/task.ts";
import { askForProbe, usableProbe } from "../../deliveries/ship/probe.ts";
import { failurePicture } from "../../gates/check/check.ts";
import { keepUnfinished } from "../../jobs/unfinished.ts";
import { measureBaseline } from "../../ladder/measure.ts";
import { startsProject } from "../../ladder/no-project.ts";
import { agentsFor } from "../../settings/roles.ts";
import { factAbout } from "../../system/git.ts";
import { resolveCommit } from "../../system/refs.ts";
import { clip, fenced, oneLine, short, tail } from "../../system/text.ts";
import { REPORT } from "../calls/answers.ts";
import { briefParts, bullets, type Part } from "../calls/prompt.ts";
import { runAgent } from "../calls/run-agent.ts";
import { type Engine, jobContext } from "../engine.ts";
import { strike } from "./block.ts";
import { commitOutput } from "./commit.ts";

/** Where the work of this go's next writer run is kept if it is cut off, under `refs/foldloop/`. */
export function unfinishedRef(key: string, { id, writes }: TaskRun): string {
  return `work/${key}/unfinished-${id}-${writes}`;
}

const ERRANDS: Record<WriteReason, { step: string; ask: string }> = {
  write: { step: "writing", ask: "Make the change that the task asks for." },
  "new-brief": {
    step: "writing to the edited brief",
    ask: "The work so far is in this directory. The task's text has changed since it was written, perhaps by an answer to a question. Bring the work in line with the task as it reads now. If it already is, change nothing.",
  },
  repair: {
    step: "repairing",
    ask: "Your work so far is in this directory, and a gate has refused it. Repair the cause of what follows. If you cannot, change nothing and give your `hypothesis`.",
  },
  "add-test": {
    step: "adding a test",
    ask: "Your work so far is in this directory and breaks nothing, but no test fails without it. Add one that fails on the old code and passes on yours. If no test can show this change, change nothing and say why in `untestable`.",
  },
  tidy: {
    step: "tidying",
    ask: "Your work so far is in this directory. The reviewer asks for these small corrections; make them and nothing else.",
  },
};

function describeStrikes(strikes: readonly Strike[]): string {
  return strikes
    .map(({ summary, details, hypothesis }) => fenced(`${summary}\n${clip(details, 4000)}\nHypothesis: ${hypothesis}`))
    .join("\n\n");
}

/** What the writer is told beyond the brief. */
async function situation(
  engine: Engine,
  task: RecordedTask,
  progress: TaskRun,
  errand: WriteReason,
  problem: string | undefined,
  unfinished: string | undefined,
): Promise<Part[]> {
  const { repository } = engine;
  const [baseline, subjects] = await Promise.all([
    // A repair is told of the new failures alone, so that it does not chase the old ones.
    errand === "repair" ? undefined : measureBaseline(jobContext(engine, task), progress.base),
    factAbout([progress.base], repository.root, [
      "log",
      "-8",
      "--no-merges",
      "--no-show-signature",
      "--format=%s",
      progress.base,
      "--",
    ]),
  ]);
  const rungs = engine.settings.verify.map(({ name, run }) => `${name}: \`${run}\``);
  const isOnEarlierWork = progress.startTree !== progress.baseTree;
  const { rebased } = progress;
  const wasMerged = task.record.pulls?.some(({ state }) => state === "merged");
  const feedback = isOnEarlierWork || wasMerged ? newFeedback(task) : [];
  const marked = rebased?.conflicts.length
    ? ` Resolve the conflicts in these files, keeping what both sides meant:\n\n${bullets(rebased.conflicts)}`
    : "";
  return [
    [
      "The baseline",
      baseline ??
        (rungs.length > 0 &&
          `Failures that this prompt does not name were there before your change; leave them. The ladder:\n\n${bullets(rungs)}`),
    ],
    ["Recent commit subjects, for their style", fenced(subjects)],
    [
      "Attempts that failed, and are not in this directory",
      errand === "write" && describeStrikes([...progress.earlier, ...progress.strikes].slice(-3)),
    ],
    [
      "Earlier work",
      (isOnEarlierWork || progress.work) &&
        `\`git diff ${short(progress.base)}\` shows what has been done for this task so far.`,
    ],
    [
      "Merged work",
      wasMerged && "An earlier change for this task has been merged. Add only what its Feedback asks for.",
    ],
    ["The ground has moved", !progress.work && rebased && `${rebased.why}${marked}`],
    ["New feedback, which this round must answer", feedback.length > 0 && fenced(feedback.join("\n"), "markdown")],
    [
      "A run that was cut off",
      unfinished && `It got as far as \`git diff HEAD ${short(unfinished)}\`. Take from that what is useful.`,
    ],
    askForProbe(engine.settings, progress.work?.probe ?? progress.probe),
    ["What to do now", `${ERRANDS[errand].ask}${problem ? `\n\n${fenced(problem)}` : ""}`],
  ];
}

/** One writer run. It ends the attempt, or leaves a delivery. */
export async function write(
  engine: Engine,
  task: RecordedTask,
  progress: TaskRun,
  errand: WriteReason,
  problem?: string,
): Promise<void> {
  const { repository } = engine;
  const { key } = task.record;
  const [agent] = agentsFor(engine.settings, "writer");
  if (!agent) return;
  const from = progress.work ?? { commit: progress.start, tree: progress.startTree };
  const brief = briefOf(task).hash;
  const unfinished = await resolveCommit(repository, `refs/foldloop/${unfinishedRef(key, progress)}`);
  const told = await situation(engine, task, progress, errand, problem, unfinished);
  const { parts, files } = briefParts(engine, task);
  const picture = failurePicture(engine, task, progress);
  const attempt = progress.strikes.length > 0 ? `, attempt ${progress.strikes.length + 1}` : "";
  engine.emit({ type: "step", task: task.id, step: ERRANDS[errand].step + attempt });
  const reply = await runAgent(engine, jobContext(engine, task), {
    key,
    role: "writer",
    agent,
    commit: from.commit,
    tree: from.tree,
    files: [...files, ...picture.files],
    parts: [...parts, ...picture.parts, ...told],
    form: REPORT,
    alsoReads: unfinished ? [unfinished] : [],
    writes: {
      unfinishedRef: unfinishedRef(key, progress),
      parents: progress.parents,
      isAtBase: from.tree === progress.baseTree && !(await startsProject(jobContext(engine, task), progress.base)),
    },
    keep({ progress: stored }, given) {
      if (stored?.id !== progress.id || "failure" in given) return;
      const { answer, tree, leftOut, closingWords } = given;
      const line = (text = "", max = 1000): string | undefined => oneLine(text, max) || undefined;
      stored.delivery = {
        errand,
        brief,
        tree,
        summary: line(answer.summary ?? tail(closingWords, 400)) ?? "",
        message: clip(answer.commitMessage?.trim() ?? "", 5000) || undefined,
        untestable: line(answer.untestable, 500),
        hypothesis: line(answer.hypothesis),
        probe: usableProbe(engine.settings, answer.probe),
        leftOut,
        questions: answer.questions?.slice(0, 20) ?? [],
        lessons: answer.lessons?.slice(0, 20) ?? [],
      };
    },
  });
  const { tree } = reply;
  if (!("failure" in reply)) {
    const delivery = loadRecord(repository.stateDir, key)?.progress?.delivery;
    // At once, and not as the next step: the person may have paused the loop or taken the task meanwhile.
    if (delivery) await commitOutput(engine, task, progress, delivery);
    return;
  }
  if (tree && tree !== from.tree)
    await keepUnfinished(repository, unfinishedRef(key, progress), tree, progress.parents);
  const hypothesis = "The agent or its set-up is at fault, or the task is too large for one run (the loop's guess)";
  strike(
    engine,
    task,
    { summary: `The writer's run failed: ${reply.failure}`, details: problem ?? "", hypothesis },
    true,
  );
}
