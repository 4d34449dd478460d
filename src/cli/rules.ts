import type { BoardPlace } from "../board/board.ts";
import { snapshotBoard } from "../memory/history/snapshot.ts";
import { acceptedRules, decide, pendingRules, requireReadableRules } from "../memory/rules.ts";
import { ExpectedError } from "../system/errors.ts";
import { oneLine } from "../system/text.ts";
import { inert, note, paint, say } from "./print.ts";
import { openProject } from "./project.ts";

const USAGE = "Use `foldloop rules`, `foldloop rules accept N...` or `foldloop rules decline N...`.";

export default async function rules(action = "list", typed: string[], options: { json?: boolean }): Promise<void> {
  const { repository, place } = await openProject();
  if (action === "accept" || action === "decline") {
    const wrong = typed.find((word) => !/^\d+$/.test(word));
    if (wrong !== undefined) throw new ExpectedError(`"${oneLine(wrong, 80)}" is not a proposal's number.`, USAGE);
    if (typed.length === 0) throw new ExpectedError(`Name the proposals to ${action}.`, USAGE);
    const decided = decide(place, typed.map(Number), action === "accept" ? "accepted" : "declined");
    const word = action === "accept" ? "Accepted" : "Declined";
    if (!options.json) for (const { number, rule } of decided) say(`${word} ${number}: ${inert(rule)}`);
    if (action === "accept") await snapshotBoard(repository, place.dir);
    if (!options.json) return;
  } else if (action !== "list" || typed.length > 0) {
    throw new ExpectedError(`\`rules\` cannot "${oneLine([action, ...typed].join(" "), 80)}".`, USAGE);
  }
  list(place, options.json);
  requireReadableRules(place);
}

function list(place: BoardPlace, json = false): void {
  const pending = pendingRules(place).map(({ number, rule, incident }) => ({ number, rule, incident }));
  const accepted = acceptedRules(place).map(({ rule, incident }) => ({ rule, incident: incident ?? null }));
  if (json) {
    say(JSON.stringify({ version: 1, pending, accepted }));
    return;
  }
  const show = (label: string, rule: string, incident: string | null): void => {
    say(`${label.padStart(4)} ${inert(rule)}`);
    if (incident) say(paint("dim", `     Incident: ${inert(incident)}`));
  };
  say(pending.length > 0 ? paint("bold", "Proposed") : "No proposals are waiting.");
  for (const { number, rule, incident } of pending) show(`${number}.`, rule, incident);
  say(`\n${accepted.length > 0 ? paint("bold", "Accepted, in RULES.md") : "No rules are in force."}`);
  for (const { rule, incident } of accepted) show("-", rule, incident);
  if (pending.length > 0) note("\nDecide with `foldloop rules accept N` or `foldloop rules decline N`.");
}
