import { confirmDeployed } from "../../deliveries/ship/by-hand.ts";
import { look } from "../../engine/status/view.ts";
import { engineFor } from "../engine.ts";
import { inert, say } from "../print.ts";
import { openProject } from "../project.ts";

export default async function deployed(service: string, commit: string | undefined): Promise<void> {
  const engine = engineFor(await openProject(), new AbortController().signal);
  say(inert(await confirmDeployed(engine, await look(engine), service, commit)));
}
