import { Command } from "commander";
import { packageVersion } from "../system/files.ts";
import { registerMemoryCommands } from "./memory-commands.ts";
import { registerModes } from "./mode-commands.ts";
import { DETACH, detachable, registerOn } from "./register.ts";
import { shipCommands } from "./ship/commands.ts";
import { visionCommands } from "./vision/commands.ts";

export function program(): Command {
  const foldloop = new Command("foldloop")
    .description(
      "Works through a backlog with your coding agents, and hands back a branch with a receipt, or a question.",
    )
    .version(packageVersion())
    .showHelpAfterError("(`foldloop --help` lists the commands and their flags)")
    .exitOverride();
  const command = registerOn(foldloop);

  foldloop.commandsGroup("Set up:");
  command("demo", "watch the whole loop on a sample project; needs no account", () => import("./demo.ts")).option(
    "--keep",
    "leave the sample project, to look around in",
  );
  command("init", "detect the project's commands and write foldloop.yaml", () => import("./init.ts"));
  command("doctor", "test the set-up: git, settings, the ladder and the agents", () => import("./doctor.ts")).option(
    "--quick",
    "run no rung and send no prompt",
  );

  foldloop.commandsGroup("Work:");
  command("add <title...>", "make a task, and print its path", () => import("./add.ts"))
    .option("--priority <priority>", "high, medium, low, or a number (lower first)")
    .option("--kind <kind>", "feature, fix, refactor, test, docs or chore")
    .option("--depends-on <ids>", "tasks to do first, separated by commas");
  command(
    "import <path>",
    "make tasks from Backlog.md, Ralph, Task Master or a checklist",
    () => import("./import.ts"),
  ).option("--dry-run", "say what it would add, and change nothing");
  command(
    "run",
    "work through the board, and keep watching it",
    detachable(() => import("./run.ts")),
  )
    .option(...DETACH)
    .option("--until-idle", "stop when nothing more can be done now")
    .option("--max-tasks <n>", "stop after this many tasks")
    .option("--board", "serve the web board too, and print its URL")
    .option("--port <n>", "the board's port on 127.0.0.1 (default: a free one)");
  command(
    "tick",
    "one round of the loop",
    detachable(() => import("./tick.ts")),
  )
    .option("--dry-run", "say what it would do, and change nothing")
    .option("--force", "ignore the work window and a remembered usage limit");
  command("worker", "run the loop's jobs on this machine, from a Temporal queue", () => import("./worker.ts")).option(
    "--jobs <n>",
    "how many at a time",
    "1",
  );
  command("pause", "start no more work", () => import("./pause.ts"));
  command("resume", "undo pause, or go on after shipping has halted", () => import("./resume.ts"));
  command("verify", "the verify gate alone, on HEAD against its merge base", () => import("./verify.ts"))
    .option("--base <ref>", "what to compare with (default: the base branch)")
    .option("--kind <kind>", "feature, fix, refactor, test, docs or chore", "feature")
    .option("--json", "print JSON");

  foldloop.commandsGroup("Look:");
  command("status", "the board, and whose court each task is in", () => import("./status.ts")).option(
    "--json",
    "print JSON",
  );
  command("show <id>", "a task, with its receipt or its questions", () => import("./show.ts"));
  command("logs <id>", "what a task's agents and rungs did, or a batch's: batch-3", () => import("./logs.ts")).option(
    "--prompts",
    "with the prompts that were sent",
  );

  command("board", "a local page for questions, receipts and the nine folders", () => import("./board.ts")).option(
    "--port <n>",
    "the port on 127.0.0.1 (default: a free one)",
  );
  command("try <id>", "start the app from a task's branch, to click through it", () => import("./try.ts"));

  foldloop.commandsGroup("Decide:");
  command("answer <id> <n> <text...>", "answer a task's question", () => import("./answer.ts"));
  command(
    "approve <id>",
    "open a pull request for ready work, or with no forge merge it",
    () => import("./approve.ts"),
  );
  command("reject <id> <text...>", "send work back with feedback", () => import("./reject.ts"));
  command("dismiss <id>", "take the remarks on its pull request out of the digest", () => import("./dismiss.ts"));
  command("take <id>", "pause a task and put its latest work on its branch", () => import("./take.ts"));
  command("accept <id> <reason...>", "overrule a gate, as a recorded reservation", () => import("./accept.ts"));
  command("move <id> <folder>", "what dragging its file would do", () => import("./move.ts"));

  shipCommands(foldloop);
  visionCommands(foldloop);
  registerModes(foldloop);

  foldloop.commandsGroup("Memory:");
  registerMemoryCommands(command);
  return foldloop;
}
