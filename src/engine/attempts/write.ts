import { loadRecord } from "../../board/record.ts";
import type { Strike, TaskRun } from "../../board/run.ts";
import { briefOf, newFeedback, type RecordedTask } from "../../board/task.ts";
import { keepUnfinished } from "../../jobs/unfinished.ts";
import { startsProject } from "../../ladder/no-project.ts";
import { agentsFor, fencesAgent, findAgent } from "../../settings/roles.ts";
import { cachedGit } from "../../system/git.ts";
import { resolveCommit } from "../../system/refs.ts";
import { clip, fenced, oneLine, short, tail } from "../../system/text.ts";
import { writerForm } from "../calls/answers.ts";
import { briefParts, bullets, type Part } from "../calls/prompt.ts";
import { runAgent } from "../calls/run-agent.ts";
import { type Engine, jobContext } from "../engine.ts";
import type { PromptInput, WriteRequest, WriterField } from "../feature.ts";
import { policyOf } from "../feature.ts";
import { strike } from "./block.ts";
import { commitOutput } from "./commit.ts";

/** Where the work of this run's next writer run is kept if it is cut off, under `refs/foldloop/`. */
export function unfinishedRef(key: string, { id, writes }: TaskRun): string {
  return `work/${key}/unfinished-${id}-${writes}`;
}

function describeStrikes(strikes: readonly Strike[]): string {
  return strikes
    .map(({ summary, details, hypothesis }) => fenced(`${summary}\n${clip(details, 4000)}\nHypothesis: ${hypothesis}`))
    .join("\n\n");
}

/** What the writer is told beyond the brief. */
async function situation(
  engine: Engine,
  task: RecordedTask,
  run: TaskRun,
  { reason, ask, problem }: WriteRequest,
  unfinished: string | undefined,
): Promise<Part[]> {
  const log = ["log", "-8", "--no-merges", "--no-show-signature", "--format=%s", run.base, "--"];
  const subjects = await cachedGit([run.base], engine.repository.root, log);
  const isOnEarlierWork = run.startTree !== run.baseTree;
  const { rebased } = run;
  const wasMerged = task.record.pulls?.some(({ state }) => state === "merged");
  const feedback = isOnEarlierWork || wasMerged ? newFeedback(task) : [];
  const marked = rebased?.conflicts.length
    ? ` Resolve the conflicts in these files, keeping what both sides meant:\n\n${bullets(rebased.conflicts)}`
    : "";
  return [
    ["Recent commit subjects, for their style", fenced(subjects)],
    [
      "Attempts that failed, and are not in this directory",
      reason === "write" && describeStrikes([...run.earlier, ...run.strikes].slice(-3)),
    ],
    [
      "Earlier work",
      (isOnEarlierWork || run.work) && `\`git diff ${short(run.base)}\` shows what has been done for this task so far.`,
    ],
    [
      "Merged work",
      wasMerged && "An earlier change for this task has been merged. Add only what its Feedback asks for.",
    ],
    ["The base has moved", !run.work && rebased && `${rebased.why}${marked}`],
    ["New feedback, which this round must answer", feedback.length > 0 && fenced(feedback.join("\n"), "markdown")],
    [
      "A run that was cut off",
      unfinished && `It got as far as \`git diff HEAD ${short(unfinished)}\`. Take from that what is useful.`,
    ],
    ...policyOf(engine, task).fields.map((field) => field.ask((run.work ?? run).fields?.[field.name])),
    ["What to do now", `${ask}${problem ? `\n\n${fenced(problem)}` : ""}`],
  ];
}

function acceptFields(fields: WriterField[], answer: Record<string, unknown>): Record<string, string> {
  const accepted = fields.map(({ name, accept }) => [name, accept(String(answer[name] ?? ""))]);
  return Object.fromEntries(accepted.filter(([, value]) => value !== undefined));
}

/** One writer run. It ends the attempt, or leaves a commit. */
export async function write(engine: Engine, task: RecordedTask, run: TaskRun, request: WriteRequest): Promise<void> {
  const { repository } = engine;
  const { key } = task.record;
  const { reason, step, problem } = request;
  const [agent] = agentsFor(engine.settings, "writer");
  if (!agent) return;
  const from = run.work ?? { commit: run.start, tree: run.startTree };
  const brief = briefOf(task).hash;
  const unfinished = await resolveCommit(repository, `refs/foldloop/${unfinishedRef(key, run)}`);
  const told = await situation(engine, task, run, request, unfinished);
  const { gates, fields } = policyOf(engine, task);
  const inputs: PromptInput[] = [await briefParts(engine, task)];
  for (const gate of await gates()) if (gate.advise) inputs.push(await gate.advise(engine, task, run, reason));
  const attempt = run.strikes.length > 0 ? `, attempt ${run.strikes.length + 1}` : "";
  engine.emit({ type: "step", task: task.id, step: step + attempt });
  const reply = await runAgent(engine, jobContext(engine, task), {
    key,
    role: "writer",
    agent,
    commit: from.commit,
    tree: from.tree,
    files: inputs.flatMap(({ files = [] }) => files),
    parts: [...inputs.flatMap(({ parts }) => parts), ...told],
    form: writerForm(fields),
    alsoReads: unfinished ? [unfinished] : [],
    writes: {
      unfinishedRef: unfinishedRef(key, run),
      parents: run.parents,
      isAtBase: from.tree === run.baseTree && !(await startsProject(jobContext(engine, task), run.base)),
    },
    keep({ run: stored }, given) {
      if (stored?.id !== run.id || "failure" in given) return;
      const { answer, tree, leftOut, closingWords } = given;
      const line = (text = "", max = 1000): string | undefined => oneLine(text, max) || undefined;
      stored.output = {
        reason,
        brief,
        tree,
        summary: line(answer.summary ?? tail(closingWords, 400)) ?? "",
        message: clip(answer.commitMessage?.trim() ?? "", 5000) || undefined,
        untestable: line(answer.untestable, 500),
        hypothesis: line(answer.hypothesis),
        fields: acceptFields(fields, answer),
        leftOut,
        wasFenced: fencesAgent(engine.settings, findAgent(engine.settings, given.by) ?? agent),
        questions: answer.questions?.slice(0, 20) ?? [],
        lessons: answer.lessons?.slice(0, 20) ?? [],
      };
    },
  });
  const { tree } = reply;
  if (!("failure" in reply)) {
    const output = loadRecord(repository.stateDir, key)?.run?.output;
    // At once, and not as the next step: the person may have paused the loop or taken the task meanwhile.
    if (output) await commitOutput(engine, task, run, output);
    return;
  }
  if (tree && tree !== from.tree) await keepUnfinished(repository, unfinishedRef(key, run), tree, run.parents);
  const hypothesis = "The agent or its set-up is at fault, or the task is too large for one run (the loop's guess)";
  strike(
    engine,
    task,
    { summary: `The writer's run failed: ${reply.failure}`, details: problem ?? "", hypothesis },
    true,
  );
}
