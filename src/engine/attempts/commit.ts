import { notYetAsked } from "../../board/ambiguity.ts";
import type { TaskRun, Work, WriterOutput } from "../../board/run.ts";
import { type RecordedTask, titleOf } from "../../board/task.ts";
import { withoutClosingWords } from "../../forge/closing-words.ts";
import { addLessons } from "../../memory/state.ts";
import { makeCommit } from "../../system/commits.ts";
import { askGit } from "../../system/git.ts";
import type { Repository } from "../../system/repository.ts";
import { plural, short } from "../../system/text.ts";
import { type Engine, update } from "../engine.ts";
import { unjudged } from "../next-step.ts";
import { endStreak, strike } from "./block.ts";
import { describeLeftOut, stillLeftOut } from "./left-out.ts";
import { keepWork } from "./task-run.ts";

async function stillMarked({ root }: Repository, tree: string, files: readonly string[]): Promise<string | undefined> {
  if (files.length === 0) return undefined;
  const found = await askGit(root, [
    "--literal-pathspecs",
    "grep",
    "-lE",
    "^(<<<<<<<|>>>>>>>) [0-9a-f]{40}",
    tree,
    "--",
    ...files,
  ]);
  return found?.replaceAll(`${tree}:`, "").replaceAll("\n", ", ");
}

/** The work as it stands after a delivery. The loop makes the commit, whatever the writer did with git. */
async function workAfter(
  { repository, settings }: Engine,
  task: RecordedTask,
  progress: TaskRun,
  delivery: WriterOutput,
): Promise<Work> {
  const { errand, tree, brief, summary, questions } = delivery;
  const before = progress.work;
  const told = {
    brief,
    untestable: delivery.untestable ?? before?.untestable,
    hypothesis: delivery.hypothesis ?? before?.hypothesis,
    probe: delivery.probe ?? before?.probe ?? progress.probe,
    leftOut: await stillLeftOut(
      repository,
      { from: before?.tree ?? tree, to: tree },
      before?.leftOut,
      delivery.leftOut,
    ),
  };
  if (before?.tree === tree) {
    const hasDeclined = errand !== "new-brief" && questions.length === 0 && told.probe === before.probe;
    return { ...before, ...told, declined: hasDeclined ? [...before.declined, errand] : [] };
  }
  const proposed = delivery.message ?? before?.message ?? progress.message ?? titleOf(task);
  const message = settings.forge ? withoutClosingWords(proposed) : proposed;
  const commit = await makeCommit(repository, { tree, parents: progress.parents, message });
  await keepWork(repository, task.record.key, commit);
  // A repair's summary is of the repair, and the receipt wants that of the change.
  return {
    ...told,
    tree,
    commit,
    message,
    summary: (errand !== "new-brief" && before?.summary) || summary,
    declined: [],
  };
}

/** Turns what a writer left into a commit, a question, or the end of the attempt. */
export async function commitOutput(
  engine: Engine,
  task: RecordedTask,
  progress: TaskRun,
  delivery: WriterOutput,
): Promise<void> {
  const { errand, tree, summary, hypothesis } = delivery;
  endStreak(engine, "writer");
  addLessons(engine.place, delivery.lessons);
  const questions = notYetAsked(task.content.items, delivery.questions);
  const isChanged = tree !== (progress.work?.tree ?? progress.startTree);
  const isEmpty = tree === progress.baseTree || (!isChanged && !progress.work && !progress.rebased);
  const marked = await stillMarked(engine.repository, tree, progress.rebased?.conflicts ?? []);
  if ((isEmpty || marked) && questions.length === 0) {
    const guess = marked
      ? "The two changes disagree in a way that needs a decision"
      : "The writer believes that the work is done already, or could not tell what to change";
    const { notes, doubts } = describeLeftOut(delivery.leftOut);
    return strike(engine, task, {
      summary: marked ? `Conflict markers are left in ${marked}.` : "The writer changed nothing.",
      details: [...doubts, ...notes, ...(summary ? [`It said: ${summary}`] : [])].join("\n"),
      hypothesis: hypothesis ? `${hypothesis} (the writer's)` : `${guess} (the loop's guess)`,
    });
  }

  const work = isEmpty || marked ? undefined : await workAfter(engine, task, progress, { ...delivery, questions });
  update(engine, task.record.key, ({ progress: stored }) => {
    if (stored?.id !== progress.id) return undefined;
    stored.delivery = undefined;
    stored.writes += 1;
    if (errand !== "write" && errand !== "new-brief") stored.repairs += 1;
    if (errand === "new-brief") stored.rewrites = (stored.rewrites ?? 0) + 1;
    if (errand === "add-test") stored.askedForTest = true;
    if (work?.tree !== stored.work?.tree) Object.assign(stored, unjudged());
    if (work?.probe !== stored.work?.probe) stored.reviews = [];
    stored.work = work;
    return questions.length > 0 ? { questions } : undefined;
  });
  const asked = questions.length > 0 && `asked ${plural(questions.length, "question")}`;
  const outcome = asked || (isChanged && work ? `committed ${short(work.commit)}` : "changed nothing");
  engine.emit({ type: "result", task: task.id, good: isChanged || asked !== false, message: `the writer ${outcome}` });
}
