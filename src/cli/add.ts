import path from "node:path";
import { boardPlace } from "../board/board.ts";
import { addTask, type NewTaskKeys } from "../engine/actions/add.ts";
import { EXIT, type ExitCode } from "../system/errors.ts";
import { keepHistory } from "./engine.ts";
import { say } from "./print.ts";
import { openProject } from "./project.ts";

export default async function add(words: string[], keys: NewTaskKeys): Promise<ExitCode> {
  const project = await openProject();
  const place = boardPlace(project.repository, project.settings);
  const file = addTask(place, words.join(" "), keys);
  const relative = path.relative(process.cwd(), file);
  say(relative.startsWith("..") ? file : relative);
  await keepHistory({ ...project, place });
  return EXIT.fine;
}
