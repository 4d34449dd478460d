import { once } from "node:events";
import { catchInterrupts } from "./interrupts.ts";
import { note, say } from "./print.ts";
import { openProject } from "./project.ts";
import { portFrom, serveBoard } from "./serve.ts";

export default async function board(options: { port?: string }): Promise<void> {
  const port = portFrom(options.port);
  const server = await serveBoard(await openProject(), port);
  const { now } = catchInterrupts();
  say(server.url);
  note("Whoever has this address can add and approve tasks, so keep it to yourself. Ctrl-C stops the board.");
  await once(now, "abort");
  await server.close();
}
