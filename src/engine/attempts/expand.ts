import { notYetAsked } from "../../board/ambiguity.ts";
import { inertBlock, inertLine } from "../../board/sections.ts";
import { briefOf, type RecordedTask } from "../../board/task.ts";
import { currentTask } from "../../board/update.ts";
import { agentsFor } from "../../settings/roles.ts";
import { treeOf } from "../../system/commits.ts";
import { clip, oneLine, plural } from "../../system/text.ts";
import { EXPANSION } from "../calls/answers.ts";
import { briefParts } from "../calls/prompt.ts";
import { runAgent } from "../calls/run-agent.ts";
import { type Engine, jobContext, update } from "../engine.ts";
import { endStreak, recordRoleFailure } from "./block.ts";

/** Has a read-only agent study the code, and fills in what the task's file lacks. */
export async function expand(engine: Engine, task: RecordedTask, commit: string): Promise<void> {
  const [agent] = agentsFor(engine.settings, "expander");
  if (!agent) return;
  engine.emit({ type: "step", task: task.id, step: "expanding" });
  const reply = await runAgent(engine, jobContext(engine, task), {
    ...(await briefParts(engine, task)),
    key: task.record.key,
    role: "expander",
    agent,
    commit,
    tree: await treeOf(engine.repository, commit),
    form: EXPANSION,
  });
  if ("failure" in reply) return recordRoleFailure(engine, task, "expander", reply.failure);

  const edited = currentTask(engine.place, task.record.key);
  const words = (of: RecordedTask): string[] =>
    `${of.content.title}\n${briefOf(of).text}`.split(/\s*\n\s*/).filter(Boolean);
  const kept = new Set(edited && words(edited));
  // An addition reaches the writer beside the plan. A plan for words that the person has taken back would mislead it.
  if (edited && !words(task).every((line) => kept.has(line))) {
    return engine.emit({
      type: "result",
      task: task.id,
      good: false,
      message: "it was rewritten meanwhile, so it is expanded again",
    });
  }

  const { approach, files, kind, applyPrompt } = reply.answer;
  const questions = notYetAsked(task.content.items, reply.answer.questions).slice(0, 20);
  const fill = {
    kind,
    Approach: inertBlock(clip(approach, 10_000)),
    Files: files
      .slice(0, 200)
      .filter((file) => file.trim())
      .map((file) => `- ${inertLine(`\`${oneLine(file, 300).replaceAll("`", "")}\``)}`)
      .join("\n"),
    "Apply Prompt": inertBlock(clip(applyPrompt, 50_000)),
  };
  if (!fill["Apply Prompt"].trim() && questions.length === 0) {
    return recordRoleFailure(engine, task, "expander", `${reply.by} only asked again what is already answered`);
  }
  update(engine, task.record.key, (record) => {
    record.roleFailures = 0;
    return { fill, questions };
  });
  endStreak(engine, "expander");
  const found =
    questions.length > 0
      ? plural(questions.length, "question")
      : `${task.content.kind ?? kind ?? "feature"}, ${plural(files.length, "file")}`;
  engine.emit({ type: "result", task: task.id, good: true, message: `expanded: ${found}` });
}
