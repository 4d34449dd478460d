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
  command("demo", "watch the whole loop on a sample project; needs no account", () => import("./demo.ts"))
    .option("--keep", "leave the sample project, to look around in")
    .option("--board", "then keep its loop running beside the web board");
  command("init", "detect the project's commands and write foldloop.yaml", () => import("./init.ts"));
  command("doctor", "test git, the settings, the project's checks and the agents", () => import("./doctor.ts")).option(
    "--quick",
    "skip the project's checks, the app and the agents' test prompts",
  );
  command(
    "completion <shell> [words...]",
    "print the completion script for bash, zsh or fish, which calls this with the words typed so far",
    async () => ({ default: (await import("./completion.ts")).completionFor(foldloop) }),
  );

  foldloop.commandsGroup("Work:");
  command("add <title...>", "make a task, and print its path", () => import("./add.ts"))
    .option("--body <text>", "the task's text, kept byte for byte; `-` reads it from standard input")
    .option("--priority <priority>", "urgent, high, medium, low, or a number (lower goes first)")
    .option("--kind <kind>", "feature, fix, refactor, test, docs or chore")
    .option("--after <ids>", "the tasks to do first, separated by commas", (ids: string, earlier: string[] = []) => [
      ...earlier,
      ids,
    ])
    .option("--depends-on <ids>", "like --after, but the tasks need not exist yet")
    .option("--part-of <id>", "make it one more part of a task that was split");
  command(
    "import <path>",
    "make tasks from a plan, a checklist or another tool's backlog",
    () => import("./import.ts"),
  ).option("--dry-run", "say what it would add, and change nothing");
  command(
    "run",
    "work through the board, and keep watching it",
    detachable(() => import("./run.ts")),
  )
    .option(...DETACH)
    .option("--until-idle", "stop when nothing more can be done now")
    .option("--max-tasks <n>", "stop after working on this many tasks")
    .option("--board", "serve the web board too, and print its URL")
    .option("--port <n>", "the board's port on 127.0.0.1 (default: a free one)");
  command(
    "tick",
    "do one round of work, and exit",
    detachable(() => import("./tick.ts")),
  )
    .option("--dry-run", "print the plan, and change nothing")
    .option("--force", "ignore the work window and a remembered usage limit, but not a pause or a spend cap");
  command("worker", "run the loop's jobs on this machine, from a Temporal queue", () => import("./worker.ts")).option(
    "--jobs <n>",
    "how many jobs to run at a time",
    "1",
  );
  command("pause", "let running steps finish, and start no more work", () => import("./pause.ts"));
  command("resume", "end a pause or, if there is none, a halt of shipping", () => import("./resume.ts"));
  command("verify", "check HEAD against its merge base, with no board and no agent", () => import("./verify.ts"))
    .option("--branch <ref>", "verify this in place of HEAD, inside the fence if the writer runs there")
    .option("--base <ref>", "the branch or commit to compare with (default: the base branch)")
    .option("--kind <kind>", "the kind of change: feature, fix, refactor, test, docs or chore", "feature")
    .option("--base-settings", "use the base's foldloop.yaml, and no settings from the checkout")
    .option("--fence", "run the checks inside the fence, unless the settings have `sandbox: false`")
    .option("--no-fence", "run the checks outside the fence")
    .option("--lines-of <ref>", "place annotations by the line numbers of this commit, such as the head of a merge")
    .option("--format <format>", "what to print: text, json, markdown, sarif, or github for annotations", "text")
    .option("--reports <folder>", "also write receipt.md, receipt.json and receipt.sarif there")
    .option("--json", "the same as --format json");

  foldloop.commandsGroup("Look:");
  command(
    "status",
    "count the tasks in each folder, and say who must act next on each",
    () => import("./status.ts"),
  ).option("--json", "print JSON");
  command("show <id>", "print a task with its state, cost, receipt and questions", () => import("./show.ts"));
  command("diff <id>", "print a task's change, or what changed since you last rejected it", () => import("./diff.ts"))
    .option("--all", "print the whole change, even after a rejection")
    .option("--stat", "list the files only");
  command(
    "logs <id> [n]",
    "print the timeline of a task, a batch (batch-3), `vision` or `collab`, or its log number [n]",
    () => import("./logs.ts"),
  )
    .option("--full", "print every log after the timeline")
    .option("--prompts", "print the logs with the prompts that were sent");

  command(
    "board",
    "serve a local web page for answering questions and approving work",
    () => import("./board.ts"),
  ).option("--port <n>", "the port on 127.0.0.1 (default: a free one)");
  command("try <id>", "start the app from a task's branch, to click through it", () => import("./try.ts"));

  foldloop.commandsGroup("Decide:");
  command(
    "answer <id> <n> <text...>",
    "answer a task's question number <n>, in words or with an option's number",
    () => import("./answer.ts"),
  );
  command(
    "approve <id...>",
    "merge ready work or, with a forge, open its pull request or let it ship",
    () => import("./approve.ts"),
  )
    .option("-m, --message <text>", "the commit message, for one task")
    .option("-y, --yes", "in a terminal, do not ask about the commit messages");
  command("reject <id> <text...>", "send a task back to the writer with your feedback", () => import("./reject.ts"));
  command("dismiss <id>", "mark the remarks on a task's pull request or issue as read", () => import("./dismiss.ts"));
  command(
    "take <id>",
    "pause a task, and put its latest work on its branch for you to finish",
    () => import("./take.ts"),
  );
  command(
    "accept <id> <reason...>",
    "overrule a gate: move blocked or unverified work to 4-ready, and record why",
    () => import("./accept.ts"),
  );
  command("move <id> <folder>", "move a task to a folder, given as 4, ready or 4-ready", () => import("./move.ts"));

  shipCommands(foldloop);
  visionCommands(foldloop);
  registerModes(foldloop);

  foldloop.commandsGroup("Memory:");
  registerMemoryCommands(command);
  return foldloop;
}
