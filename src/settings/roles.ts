import type { AgentSettings, Settings } from "./schema.ts";
import { CLIS, type Role } from "./vocabulary.ts";

export type Agent = AgentSettings & { name: string };

export function findAgent(settings: Settings, name: string): Agent | undefined {
  const listed = Object.hasOwn(settings.agents, name) ? settings.agents[name] : undefined;
  if (listed) return { ...listed, name };
  const kind = CLIS.find((cli) => cli === name);
  return kind && { kind, name, sandbox: false, passEnv: [] };
}

/** The agents that have a role. Only the reviewer can be more than one. */
export function agentsFor(settings: Settings, role: Role): Agent[] {
  const names = new Set([settings.roles[role] ?? settings.roles.default].flat());
  return [...names].flatMap((name) => findAgent(settings, name) ?? []);
}

export function fallbackAgent(settings: Settings): Agent | undefined {
  return settings.roles.fallback === undefined ? undefined : findAgent(settings, settings.roles.fallback);
}
