import type { Agent } from "../settings/roles.ts";
import type { Environment } from "../system/process.ts";
import { ADAPTERS } from "./adapters.ts";
import { canRun } from "./programs.ts";

export function isInstalled(agent: Agent): boolean {
  return canRun(ADAPTERS[agent.kind].program(agent), process.env, process.cwd());
}

/** What to do about an agent that is not installed. */
export function installHint(agent: Agent): string {
  return ADAPTERS[agent.kind].install;
}

/** Says when an API key rather than a subscription will be billed. `env` is what the agent would be given. */
export function billingNote(agent: Agent, env: Environment): string | undefined {
  const key = ADAPTERS[agent.kind].billedKeys?.find((name) => env[name]);
  return key && `${key} is set, so ${agent.name} bills that API key rather than a subscription.`;
}
