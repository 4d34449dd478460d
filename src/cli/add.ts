import path from "node:path";
import { kindNamed } from "../board/content.ts";
import { createTask } from "../board/edit.ts";
import { boardDir, ensureBoard } from "../board/folders.ts";
import { inertBlock } from "../board/sections.ts";
import { KINDS } from "../settings/vocabulary.ts";
import { oneLine } from "../system/text.ts";
import { EXIT, type ExitCode, Trouble } from "../system/trouble.ts";
import { requireText } from "./named-task.ts";
import { say } from "./print.ts";
import { openProject } from "./project.ts";

interface Options {
  priority?: string;
  kind?: string;
  dependsOn?: string;
}

export default async function add(words: string[], { priority, kind, dependsOn }: Options): Promise<ExitCode> {
  const text = requireText(words.join(" "), "title");
  if (kind !== undefined && !kindNamed(kind))
    throw new Trouble(`There is no kind "${kind}".`, `Choose from ${KINDS.join(", ")}.`);
  const { repository, settings } = await openProject();
  const dir = boardDir(repository, settings);
  ensureBoard(dir);
  const title = oneLine(text.split("\n", 1)[0] ?? text, 200);
  // A title that looks like a heading must not become a section. An embed in it is the person's own, and stays one.
  const what = /^\s*(#|```|~~~|<!--|[-=]+\s*$)/m.test(text) ? inertBlock(text) : text;
  const file = createTask(dir, title, { priority, kind: kindNamed(kind), depends_on: dependsOn }, what);
  const relative = path.relative(process.cwd(), file);
  say(relative.startsWith("..") ? file : relative);
  return EXIT.fine;
}
