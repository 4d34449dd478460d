import path from "node:path";
import { addTask, type NewTaskKeys } from "../engine/actions/add.ts";
import { keepHistory } from "./engine.ts";
import { say } from "./print.ts";
import { openProject } from "./project.ts";

export default async function add(words: string[], keys: NewTaskKeys): Promise<void> {
  const project = await openProject();
  const file = addTask(project.place, words.join(" "), keys);
  const relative = path.relative(process.cwd(), file);
  say(relative.startsWith("..") ? file : relative);
  await keepHistory(project);
}
