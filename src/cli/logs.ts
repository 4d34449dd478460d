import path from "node:path";
import { pickTask } from "../engine/actions/task.ts";
import { logDirOf } from "../engine/engine.ts";
import { look } from "../engine/status/view.ts";
import { listFolder, readText } from "../system/files.ts";
import { inert, note, paint, say } from "./print.ts";
import { openProject } from "./project.ts";

async function folderOf(id: string): Promise<string | undefined> {
  const project = await openProject();
  const view = await look(project);
  // What belongs to no task, such as a batch, has its logs under its own name.
  const own = logDirOf(project.repository, id);
  if (/^[\w-]+$/.test(id) && !view.tasks.some((task) => task.id === id) && listFolder(own).length > 0) return own;
  const { record } = pickTask(view, id);
  return record && logDirOf(project.repository, record.key);
}

export default async function logs(id: string, { prompts }: { prompts?: boolean }): Promise<void> {
  const folder = await folderOf(id);
  const names = folder ? listFolder(folder).filter((name) => prompts || !name.endsWith("-prompt.log")) : [];
  if (!folder || names.length === 0) {
    note(inert(`${id} has no logs: no job has run for it in the last 30 days.`));
    return;
  }
  for (const name of names) {
    say(paint("bold", `── ${name}`));
    say(inert(readText(path.join(folder, name)) ?? ""));
  }
}
