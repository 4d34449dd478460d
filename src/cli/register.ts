import type { Command } from "commander";
import type { ExitCode } from "../system/trouble.ts";

/** It gets the command's arguments, then its options, and gives the exit code. */
type Handler = (...args: never[]) => Promise<ExitCode>;

/** Adds a command whose file is loaded only when it runs. */
export type Register = (usage: string, summary: string, load: () => Promise<{ default: Handler }>) => Command;

export function registerOn(parent: Command): Register {
  return (usage, summary, load) =>
    parent
      .command(usage)
      .description(summary)
      .action(async (...args: unknown[]) => {
        process.exitCode = await (await load()).default(...(args.slice(0, -1) as never[]));
      });
}
