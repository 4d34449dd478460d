import { dismissRemarks } from "../engine/actions/dismiss.ts";
import { openTask } from "./named-task.ts";
import { inert, say } from "./print.ts";

export default async function dismiss(id: string): Promise<void> {
  const { engine, task } = await openTask(id);
  say(inert(dismissRemarks(engine, task)));
}
