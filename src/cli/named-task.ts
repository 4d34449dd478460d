import type { Task } from "../board/task.ts";
import { pickTask } from "../engine/actions/task.ts";
import type { Engine } from "../engine/engine.ts";
import { look, type View } from "../engine/status/view.ts";
import type { Emit } from "../system/events.ts";
import { engineFor } from "./engine.ts";
import { openProject } from "./project.ts";

interface OpenedTask {
  engine: Engine;
  view: View;
  task: Task;
}

export async function openTask(
  name: string,
  signal = new AbortController().signal,
  ...listeners: Emit[]
): Promise<OpenedTask> {
  const engine = engineFor(await openProject(), signal, ...listeners);
  const view = await look(engine);
  return { engine, view, task: pickTask(view, name) };
}
