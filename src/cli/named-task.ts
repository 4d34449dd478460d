import type { Task } from "../board/task.ts";
import type { Engine } from "../stages/engine.ts";
import type { Emit } from "../system/events.ts";
import { pickTask } from "../tick/actions/task.ts";
import { look, type View } from "../tick/view.ts";
import { engineFor } from "./engine.ts";
import { openProject } from "./project.ts";

export interface Opened {
  engine: Engine;
  view: View;
  task: Task;
}

export async function openTask(
  name: string,
  signal = new AbortController().signal,
  ...listeners: Emit[]
): Promise<Opened> {
  const engine = engineFor(await openProject(), signal, ...listeners);
  const view = await look(engine.repository, engine.place);
  return { engine, view, task: pickTask(view, name) };
}
