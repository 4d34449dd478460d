// Reads the roster and the stop conditions from home.md, which people edit freely.

import { WORKSPACE_ROLES, type WorkspaceRole } from "../settings/vocabulary.ts";
import { ExpectedError } from "../system/errors.ts";
import { slug } from "../system/text.ts";
import { tidyText } from "./files.ts";

export interface RosterMember {
  role: WorkspaceRole;
  agent: string;
  /** The name in collab.md and of the scratchpad. It is the agent's, plus the role if the agent has several. */
  name: string;
}

export interface WorkspaceSettings {
  members: RosterMember[];
  rounds: number;
  /** How many rounds in a row may pass with no change to the work or a sign-off. */
  idleRounds: number;
  /** The caps on spend apply to each feature separately. */
  usd: number | undefined;
  tokens: number | undefined;
}

const [ROUNDS, IDLE_ROUNDS] = [8, 2];
const SCALES: Record<string, number> = { k: 1e3, thousand: 1e3, m: 1e6, million: 1e6 };

export const HOME_FORMAT = 1;
export const SCOREBOARD = /<!-- scoreboard[^>]*-->[\s\S]*?<!-- end of scoreboard -->/;

function membersOf(agents: Record<WorkspaceRole, string>): RosterMember[] {
  return WORKSPACE_ROLES.map((role) => {
    const agent = agents[role];
    const isShared = WORKSPACE_ROLES.some((other) => other !== role && slug(agents[other]) === slug(agent));
    return { role, agent, name: isShared ? `${slug(agent)}-${role}` : slug(agent) };
  });
}

/** The value of the first `key: value` line or `| key | value |` row. */
function settingIn(text: string, key: string): string | undefined {
  const plain = text.replace(/[*`]/g, "");
  const line = new RegExp(`^[ \\t]*(?:(?:[-+|]|\\d+[.)])[ \\t]*)?(?:${key})[ \\t]*[:|=][ \\t]*([^|\\r\\n]*)`, "im");
  return line.exec(plain)?.[1]?.trim();
}

export function parseHome(written: string, file: string): WorkspaceSettings {
  const format = Number(/<!-- foldloop workspace (\d+)/.exec(written)?.[1] ?? HOME_FORMAT);
  if (format > HOME_FORMAT)
    throw new ExpectedError(
      `${file} has format ${format}, and this foldloop reads ${HOME_FORMAT}.`,
      "Upgrade foldloop.",
    );
  const text = tidyText(written)
    .replace(SCOREBOARD, "")
    .replace(/<!--[\s\S]*?-->/g, "");
  const agentOf = (role: WorkspaceRole): string => {
    const agent = settingIn(text, role);
    if (!agent) throw new ExpectedError(`${file} names no ${role}.`, `Add a row to its roster: | ${role} | claude |`);
    return agent;
  };
  const amount = (name: string, key: string, form: RegExp, example: string, usual?: number): number | undefined => {
    const typed = settingIn(text, `(?:max(?:imum)? )?(?:${key})(?: cap| limit)?`);
    if (!typed || (usual === undefined && /^(none|no limit|off|-)$/i.test(typed))) return usual;
    const [, digits, scale = ""] = form.exec(typed) ?? [];
    if (digits === undefined)
      throw new ExpectedError(
        `${file}: the stop condition "${name}" is "${typed}".`,
        `Write it as "${name}: ${example}"${usual === undefined ? ", or as none" : ""}.`,
      );
    return Number(digits.replace(/[,_]/g, "")) * (SCALES[scale.toLowerCase()] ?? 1);
  };
  const rounds = /^([1-9]\d*)(?:\s+\D*)?$/;
  const tokens = /^([1-9]\d{0,2}(?:[,_]\d{3})+|[1-9]\d*(?:\.\d\d?)?)\s*(k|thousand|m|million)?(?:\s+tokens)?$/i;
  return {
    members: membersOf({ planner: agentOf("planner"), executor: agentOf("executor"), validator: agentOf("validator") }),
    rounds: amount("rounds", "rounds", rounds, "8", ROUNDS) ?? ROUNDS,
    idleRounds: amount("rounds without progress", "rounds without progress", rounds, "2", IDLE_ROUNDS) ?? IDLE_ROUNDS,
    usd: amount("spend", "spend|budget|cost", /^\$?\s*(\d+(?:\.\d+)?)(?:\s*(?:USD|\$|dollars))?$/i, "$10"),
    tokens: amount("tokens", "tokens?", tokens, "20,000,000"),
  };
}
