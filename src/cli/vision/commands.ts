import type { Command } from "commander";
import { DETACH, detachable, registerOn } from "../register.ts";

export function visionCommands(foldloop: Command): void {
  const command = registerOn(
    foldloop
      .command("vision")
      .helpGroup("Other ways to work:")
      .description("build a project until it meets the scenarios in vision.json"),
  );
  command(
    "init [idea...]",
    "write vision.json from an interview, or have an agent draft it from a sentence or a PRD file",
    () => import("./init.ts"),
  ).option("--yes", "accept the draft without reading it");
  command(
    "run",
    "plan and build, one task at a time, until every scenario is met or needs you",
    detachable(() => import("./run.ts")),
  )
    .option("--watch", "keep running: wait out usage limits, and wait for answers and edits")
    .option(...DETACH);
  command("status", "print each scenario's score and its threshold", () => import("./status.ts")).option(
    "--json",
    "print JSON",
  );
}
