import { approveTask } from "../engine/actions/approve.ts";
import { catchInterrupts } from "./interrupts.ts";
import { live } from "./live.ts";
import { openTask } from "./named-task.ts";
import { inert, say } from "./print.ts";

export default async function approve(id: string): Promise<void> {
  const display = live();
  const { engine, task } = await openTask(
    id,
    catchInterrupts().now,
    (event) => event.type !== "moved" && display.listen(event),
  );
  say(inert(await approveTask(engine, task).finally(display.rest)));
}
