import type { Command } from "commander";
import { registerOn } from "../register.ts";

export function shipCommands(foldloop: Command): void {
  registerOn(foldloop)(
    "deployed <service> [commit]",
    "say that you have deployed a service, so that it is verified live",
    () => import("./deployed.ts"),
  ).helpGroup("Decide:");
}
