import { answerTask } from "../engine/actions/answer.ts";
import { keepHistory } from "./engine.ts";
import { openTask } from "./named-task.ts";
import { inert, say } from "./print.ts";

export default async function answer(id: string, number: string, words: string[]): Promise<void> {
  const { engine, task } = await openTask(id);
  say(inert(answerTask(engine, task, number, words.join(" "))));
  await keepHistory(engine);
}
