import { rejectTask } from "../engine/actions/reject.ts";
import { keepHistory } from "./engine.ts";
import { openTask } from "./named-task.ts";
import { inert, say } from "./print.ts";

export default async function reject(id: string, words: string[]): Promise<void> {
  const { engine, task } = await openTask(id);
  say(inert(rejectTask(engine, task, words.join(" "))));
  await keepHistory(engine);
}
