// What a workspace's home.md says, as people edit it.
import { SEATS, type Seat } from "../settings/vocabulary.ts";
import { ExpectedError } from "../system/errors.ts";
import { slug } from "../system/text.ts";

export interface Player {
  seat: Seat;
  agent: string;
  /** In collab.md, and of its scratchpad: the agent's, with its seat where it has two. */
  name: string;
}

export interface Home {
  players: Player[];
  rounds: number;
  /** Rounds in a row in which neither the work nor a sign-off changes. */
  idleRounds: number;
  /** For one feature. */
  usd: number | undefined;
  tokens: number | undefined;
}

const [ROUNDS, IDLE_ROUNDS] = [8, 2];
const SCALES: Record<string, number> = { k: 1e3, thousand: 1e3, m: 1e6, million: 1e6 };

export const FORMAT = 1;
export const SCOREBOARD = /<!-- scoreboard[^>]*-->[\s\S]*?<!-- end of scoreboard -->/;

export function playersOf(agents: Record<Seat, string>): Player[] {
  return SEATS.map((seat) => {
    const agent = agents[seat];
    const isShared = SEATS.some((other) => other !== seat && slug(agents[other]) === slug(agent));
    return { seat, agent, name: isShared ? `${slug(agent)}-${seat}` : slug(agent) };
  });
}

const withoutComments = (text: string): string =>
  text
    .replace(/^\uFEFF/, "")
    .replace(/<!--[\s\S]*?-->/g, "")
    .replaceAll("\u00A0", " ");

/** The value of the first `key: value` line or `| key | value |` row. */
function settingIn(text: string, key: string): string | undefined {
  const plain = text.replace(/[*`]/g, "");
  const line = new RegExp(`^[ \\t]*(?:(?:[-+|]|\\d+[.)])[ \\t]*)?(?:${key})[ \\t]*[:|=][ \\t]*([^|\\r\\n]*)`, "im");
  return line.exec(plain)?.[1]?.trim();
}

export function readHome(written: string, file: string): Home {
  const format = Number(/<!-- foldloop workspace (\d+)/.exec(written)?.[1] ?? FORMAT);
  if (format > FORMAT)
    throw new ExpectedError(`${file} has format ${format}, and this foldloop reads ${FORMAT}.`, "Upgrade foldloop.");
  const text = withoutComments(written.replace(SCOREBOARD, ""));
  const agentOf = (seat: Seat): string => {
    const agent = settingIn(text, seat);
    if (!agent) throw new ExpectedError(`${file} names no ${seat}.`, `Add a row to its roster: | ${seat} | claude |`);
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
    players: playersOf({ planner: agentOf("planner"), executor: agentOf("executor"), validator: agentOf("validator") }),
    rounds: amount("rounds", "rounds", rounds, "8", ROUNDS) ?? ROUNDS,
    idleRounds: amount("rounds without progress", "rounds without progress", rounds, "2", IDLE_ROUNDS) ?? IDLE_ROUNDS,
    usd: amount("spend", "spend|budget|cost", /^\$?\s*(\d+(?:\.\d+)?)(?:\s*(?:USD|\$|dollars))?$/i, "$10"),
    tokens: amount("tokens", "tokens?", tokens, "20,000,000"),
  };
}
