import type { Register } from "./register.ts";

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function registerMemoryCommands(command: Register): void {
  command(
    "state [name]",
    "print the board's STATE.md, or keep a state file for a loop of your own",
    () => import("./state.ts"),
  )
    .option("--file <path>", "the named loop's file (default: .claude/state/<name>.md)")
    .option("--ran <outcome>", "set Last run to now, with this outcome")
    .option("--start <item>", "put an item in progress, or change its status", collect)
    .option("--finish <item>", "move an item to Completed", collect)
    .option("--escalate <item>", "move an item to Escalated", collect)
    .option("--note <text>", "the status, outcome or reason of those items")
    .option("--lesson <text>", "add a lesson", collect)
    .option("--stop <text>", "record a stop condition that was met", collect)
    .option("--json", "print JSON");
  command(
    "rules [action] [numbers...]",
    "list proposed rules; `accept` or `decline` them by number",
    () => import("./rules.ts"),
  ).option("--json", "print JSON");
  command("history [id]", "list the board's snapshots, or one task's", () => import("./history.ts"))
    .option("--limit <count>", "how many to list", "20")
    .option("--json", "print JSON");
  command(
    "restore [id]",
    "bring back one deleted task, or everything that was lost when the board was wiped",
    () => import("./restore.ts"),
  );
}
