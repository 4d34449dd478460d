// What a workspace's home.md and a feature.md say, as people edit them.
import { SEATS, type Seat } from "../settings/vocabulary.ts";
import { slug } from "../system/text.ts";
import { Trouble } from "../system/trouble.ts";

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
  const line = new RegExp(`^[ \\t]*(?:[-+|][ \\t]*)?(?:${key})[ \\t]*[:|=][ \\t]*([^|\\r\\n]*)`, "im");
  return line.exec(plain)?.[1]?.trim();
}

export function readHome(written: string, file: string): Home {
  const format = Number(/<!-- foldloop workspace (\d+)/.exec(written)?.[1] ?? FORMAT);
  if (format > FORMAT)
    throw new Trouble(`${file} has format ${format}, and this foldloop reads ${FORMAT}.`, "Upgrade foldloop.");
  const text = withoutComments(written.replace(SCOREBOARD, ""));
  const agentOf = (seat: Seat): string => {
    const agent = settingIn(text, seat);
    if (!agent) throw new Trouble(`${file} names no ${seat}.`, `Add a row to its roster: | ${seat} | claude |`);
    return agent;
  };
  const amount = (name: string, key: string, form: RegExp, example: string): number | undefined => {
    const typed = settingIn(text, key);
    if (typed === undefined || /^(none|no limit|off|-|)$/i.test(typed)) return undefined;
    const digits = form.exec(typed)?.[1];
    if (digits === undefined)
      throw new Trouble(
        `${file}: the stop condition "${name}" is "${typed}".`,
        `Write it as "${name}: ${example}", or as none.`,
      );
    return Number(digits.replace(/[,_]/g, ""));
  };
  const whole = /^([1-9]\d{0,2}(?:[,_]\d{3})+|[1-9]\d*)(?:\s+\D*)?$/;
  return {
    players: playersOf({ planner: agentOf("planner"), executor: agentOf("executor"), validator: agentOf("validator") }),
    rounds: amount("rounds", "(?:max(?:imum)? )?rounds", whole, "8") ?? 8,
    idleRounds: amount("rounds without progress", "rounds without progress", whole, "2") ?? 2,
    usd: amount("spend", "spend(?: cap)?", /^\$?\s*(\d+(?:\.\d+)?)(?:\s*(?:USD|\$|dollars))?$/i, "$10"),
    tokens: amount("tokens", "tokens", whole, "20,000,000"),
  };
}

/** The command under `## Check`, or else on a line that starts with `Check:`. */
export function checkIn(feature: string): string | undefined {
  const text = withoutComments(feature).replace(/\r\n?/g, "\n");
  const section = /^#{1,6} *check(?: command)?:? *\n((?:```[\s\S]*?\n```|(?!^#)[\s\S])*)/im.exec(text)?.[1]?.trim();
  // Outside the frontmatter such a line may be a sentence, so there its command has to be in backticks.
  const line =
    /^---\n(?:.*\n)*?check: *(.+)\n(?:.*\n)*?---/i.exec(text)?.[1] ??
    /^[-* ]*\**check(?: command)?\**:\** *(`.+`) *$/im.exec(text)?.[1];
  const typed = section || line?.trim().replace(/^(["'])(.*)\1$/, "$2") || "";
  const command = /```\w*\n([\s\S]*?)\n\s*```/.exec(typed)?.[1] ?? /`([^`\n]+)`/.exec(typed)?.[1] ?? typed;
  return /^(none\.?|n\/a|)$/i.test(command.trim()) ? undefined : command.trim();
}
