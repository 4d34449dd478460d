import type { Agent } from "../settings/roles.ts";
import type { Adapter } from "./adapter.ts";
import { claude } from "./claude.ts";
import { command } from "./command.ts";

const pending = (program: string): Adapter => ({
  ...claude,
  reportsPrice: false,
  billedKeys: [],
  program: () => program,
  launch: () => ({ kind: "unusable", reason: `${program} has no adapter`, next: "Choose another agent." }),
});

export const ADAPTERS: Record<Agent["kind"], Adapter> = {
  claude,
  codex: pending("codex"),
  gemini: pending("gemini"),
  opencode: pending("opencode"),
  antigravity: pending("agy"),
  command,
};
