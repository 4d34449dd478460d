import path from "node:path";
import { boardDir } from "../board/folders.ts";
import { EXIT, type ExitCode } from "../system/trouble.ts";
import { addTask, type NewTaskKeys } from "../tick/actions/add.ts";
import { say } from "./print.ts";
import { openProject } from "./project.ts";

export default async function add(words: string[], keys: NewTaskKeys): Promise<ExitCode> {
  const { repository, settings } = await openProject();
  const file = addTask(boardDir(repository, settings), words.join(" "), keys);
  const relative = path.relative(process.cwd(), file);
  say(relative.startsWith("..") ? file : relative);
  return EXIT.fine;
}
