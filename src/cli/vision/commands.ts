import type { Command } from "commander";
import { DETACH, detachable, registerOn } from "../register.ts";

export function visionCommands(foldloop: Command): void {
  const command = registerOn(
    foldloop
      .command("vision")
      .helpGroup("Other ways to work:")
      .description("write the bar first, and have software built that clears it"),
  );
  command(
    "init [idea...]",
    "write vision.json: by interview, or drafted from a sentence or a PRD file",
    () => import("./init.ts"),
  ).option("--yes", "accept the draft without reading it");
  command(
    "run",
    "plan and build, one task at a time, until every scenario is met or needs you",
    detachable(() => import("./run.ts")),
  )
    .option("--watch", "keep running: wait out usage limits, and wait for answers and edits")
    .option(...DETACH);
  command("status", "each scenario's score against its threshold", () => import("./status.ts")).option(
    "--json",
    "print JSON",
  );
}
