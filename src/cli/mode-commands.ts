import type { Command } from "commander";
import { DETACH, detachable, registerOn } from "./register.ts";

function registerCollab(foldloop: Command): void {
  const command = registerOn(
    foldloop.command("collab").description("three agents in one workspace, until all three agree"),
  );
  const pane = (name: keyof typeof import("./collab/commands.ts")) => async () => ({
    default: (await import("./collab/commands.ts"))[name],
  });
  command("init <project> <features...>", "make a workspace, or add features to one", () => import("./collab/init.ts"))
    .option("--planner <agent>", "who writes plan/")
    .option("--executor <agent>", "who writes IR/")
    .option("--validator <agent>", "who checks both");
  command(
    "run <feature>",
    "plan and build PROJECT/FEATURE, until all three agree or a stop condition is met",
    detachable(() => import("./collab/run.ts")),
  )
    .option("--rounds <n>", "the most rounds (default: as home.md says)")
    .option(...DETACH);
  command("status [path]", "the scoreboard and the open requests", pane("status")).option("--json", "print JSON");
  command("post <feature> <message...>", "add an entry to collab.md", pane("post"))
    .option("--from <name>", "who says it", "person")
    .option("--to <names>", "whom it is for", "all")
    .option("--type <type>", "comment, question, rebuttal, gap, request or scoreboard", "comment")
    .option("--ref <ref>", "a file and an item, such as plan/plan.md D1", "");
  command("sign <feature>", "sign off the plan or the work as it is now", pane("sign"))
    .requiredOption("--as <name>", "a name or a role from the roster")
    .option("--refuse <why>", "withhold or withdraw the sign-off");
  command(
    "promote <feature>",
    "copy IR/ to deliverables/, if all three have signed it and its check passes",
    pane("promote"),
  );
  command("audit [path]", "find breaches of the workspace's rules", pane("audit"))
    .option("--restore", "put back a collab.md that was rewritten")
    .option("--accept", "keep it as it is now");
}

function registerInsideAgent(foldloop: Command): void {
  const command = registerOn(foldloop);
  command("install", "give your agents foldloop's skills, and Claude Code its hooks", () => import("./install.ts"))
    .option("--user", "for every project, and not only this one")
    .option("--dry-run", "say what it would change, and change nothing")
    .option("--uninstall", "take them out again");
  command("burndown", "keep this Claude Code session going while the loop has work", () => import("./burndown.ts"))
    .option("--session <id>", "the session (default: the one that runs this command)")
    .option("--stop", "let the session stop again");
  const hook = registerOn(foldloop.command("hook").description("what Claude Code's hooks call"));
  hook("session-start", "tell a session the board's state", async () => ({
    default: (await import("./hook.ts")).sessionStart,
  }));
  hook("stop", "hold a session whose burndown has work left", async () => ({
    default: (await import("./hook.ts")).sessionStop,
  }));
}

export function registerModes(foldloop: Command): void {
  foldloop.commandsGroup("Other ways to work:");
  registerCollab(foldloop);
  foldloop.commandsGroup("Inside your agent:");
  registerInsideAgent(foldloop);
}
