// One writer per artifact: what of an agent's copy is taken back, and what becomes a request.
import { asText } from "../system/files.ts";
import { clip } from "../system/text.ts";
import { rewrittenFrom } from "./channel.ts";
import { type Message, parseEntries } from "./entries.ts";
import { changedBetween, type File, type Files, LOG } from "./files.ts";
import type { Player } from "./home.ts";

const MAX_REQUESTS = 10;

/** Undefined: the person, or the loop. */
export function ownerOf(name: string, players: readonly Player[]): Player | undefined {
  const seat = name.startsWith("plan/") ? "planner" : name.startsWith("IR/") ? "executor" : undefined;
  return players.find((player) => player.seat === seat || name === `agents/${player.name}.md`);
}

function describeEdit(before: File | undefined, after: File | undefined): string {
  if (!after) return "Please remove it.";
  const [old, now] = [before ? asText(before.bytes) : "", asText(after.bytes)];
  if (old === undefined || now === undefined) return `Please ${before ? "replace" : "add"} it.`;
  const missingFrom = (text: string, other: string): string => {
    const known = new Set(other.split(/\r?\n/));
    return clip(
      text
        .split(/\r?\n/)
        .filter((line) => line.trim() && !known.has(line))
        .join(" / "),
      800,
    );
  };
  const [out, added] = [missingFrom(old, now), missingFrom(now, old)];
  return [`Please ${before ? "change" : "add"} it.`, out && `Out: ${out}`, added && `In: ${added}`]
    .filter(Boolean)
    .join(" ");
}

export interface Sorted {
  own: string[];
  messages: Message[];
  /** Edits that did not land. */
  strays: string[];
  /** It changed what it was judging, so what it saw is not what is there. */
  hasTampered: boolean;
}

export function sortChanges(before: Files, after: Files, player: Player, players: readonly Player[]): Sorted {
  const changed = changedBetween(before, after);
  const own = changed.filter((name) => ownerOf(name, players) === player);
  const [oldLog = "", newLog = ""] = [before, after].map((files) => String(files.get(LOG)?.bytes ?? ""));
  const isAppended = rewrittenFrom(oldLog, newLog) === undefined;
  // Whatever name it typed, it speaks only for itself.
  const typed = isAppended
    ? parseEntries(newLog)
        .slice(parseEntries(oldLog).length)
        .map((entry) => ({ ...entry, from: player.name }))
    : [];
  // A CLI's own settings folder is no edit of the agent's.
  const strays = changed.filter(
    (name) => !own.includes(name) && !(name === LOG && isAppended) && !name.startsWith("."),
  );
  const requests = strays.slice(0, MAX_REQUESTS).map((name): Message => {
    const owner = ownerOf(name.replace(/^deliverables\//, "IR/"), players);
    const message =
      name === LOG
        ? "I rewrote collab.md, which is append-only, so that did not land."
        : describeEdit(before.get(name), after.get(name));
    return {
      from: player.name,
      to: [owner && owner !== player ? owner.name : "person"],
      type: "request",
      ref: name,
      message,
    };
  });
  const hasTampered = strays.some(
    (name) => before.has(name) && /^(plan\/|IR\/|(feature|context|references)\.md$)/.test(name),
  );
  return { own, messages: [...typed, ...requests], strays, hasTampered };
}
