import { once } from "node:events";
import readline from "node:readline/promises";
import type { Project } from "../../engine/engine.ts";
import { catchInterrupts } from "../interrupts.ts";
import { say } from "../print.ts";

async function agrees(question: string, signal: AbortSignal): Promise<boolean> {
  // Not in raw mode, so that Ctrl-C is still a signal.
  const lines = readline.createInterface({ input: process.stdin, terminal: false, signal });
  process.stderr.write(`${question} [y/N] `);
  try {
    const { value = "" } = await lines[Symbol.asyncIterator]().next();
    return /^y(es)?$/i.test(value.trim());
  } finally {
    lines.close();
  }
}

/** Serves the sample's board until Ctrl-C, if there is a person to ask and they want it. */
export async function offerBoard(project: Project): Promise<void> {
  if (!process.stdin.isTTY) return;
  const { now } = catchInterrupts();
  if (!(await agrees("\nLook at all this on the board, in your browser?", now))) return;
  const { serveBoard } = await import("../serve.ts");
  const board = await serveBoard(project);
  say(`\n  ${board.url}\n\nCtrl-C ends the demo.`);
  if (!now.aborted) await once(now, "abort");
  await board.close();
}
