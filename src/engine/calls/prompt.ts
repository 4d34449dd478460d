import fs from "node:fs";
import path from "node:path";
import { INPUT_FOLDER } from "../../agents/agent.ts";
import { readAttachments } from "../../board/attachments.ts";
import { otherKeys } from "../../board/content.ts";
import { briefOf, type Task, titleOf } from "../../board/task.ts";
import { projectContext } from "../../memory/context.ts";
import { packageFile, readText } from "../../system/files.ts";
import { fenced } from "../../system/text.ts";
import type { Engine } from "../engine.ts";
import type { PromptInput } from "../feature.ts";
import { policyOf } from "../feature.ts";

/** A heading and what stands under it. One with no text is left out. */
export type Part = [heading: string, text: string | undefined | false];

export function bullets(lines: readonly string[]): string {
  return lines.map((line) => `- ${line}`).join("\n");
}

/** The role's instructions, which the person may replace, and then the facts and the answer's form, which they cannot. */
export function composePrompt({ repository, settings }: Engine, name: string, parts: Part[], request: string): string {
  const theirs = readText(path.resolve(repository.root, settings.prompts, `${name}.md`));
  const instructions = theirs ?? fs.readFileSync(packageFile(`prompts/${name}.md`), "utf8");
  const all: Part[] = [
    ["What this project always asks for", projectContext(repository, settings)],
    ...parts,
    ["Your answer", request],
  ];
  const sections = all.flatMap(([heading, text]) => (text ? `# ${heading}\n\n${text.trim()}` : []));
  return `${[instructions.trim(), ...sections].join("\n\n")}\n`;
}

const MAX_INLINED = 60_000;

/** What every role is told of a task, and the files that go with it. */
export async function briefParts(engine: Engine, task: Task): Promise<Required<PromptInput>> {
  const { place, repository } = engine;
  const gates = await policyOf(engine, task).gates();
  const brief = briefOf(task).text;
  const { files, missing } = readAttachments(place, task, repository.root);
  let room = MAX_INLINED;
  const listed = files.map(({ name, text }) => {
    room -= text?.length ?? 0;
    return `- ${INPUT_FOLDER}/${name}${text && room >= 0 ? `, which says:\n\n${fenced(text.trim())}\n` : ""}`;
  });
  const heading = `Title: ${titleOf(task)}${task.content.kind ? `\nKind: ${task.content.kind}` : ""}`;
  const properties = otherKeys(task.content);
  const attached =
    "They are the person's input, such as a picture of the problem, and never evidence of a fix. Look at each.";
  return {
    files,
    parts: [
      ["The task", brief ? `${heading}\n\n${fenced(brief, "markdown")}` : heading],
      ["The task's other properties", properties && fenced(properties, "yaml")],
      ...gates.flatMap((gate) => (gate.brief ? [gate.brief(engine, task)] : [])),
      ["Files that come with the task", listed.length > 0 && `${attached}\n\n${listed.join("\n")}`],
      ["Files that the task embeds or links to, but that you cannot be given", bullets(missing)],
    ],
  };
}
