// Each file has one owner. An agent's edits to its own files are kept, and its other edits become requests.
import { asText } from "../system/files.ts";
import { clip } from "../system/text.ts";
import { rewrittenFrom } from "./channel.ts";
import { type Message, parseEntries } from "./entries.ts";
import { CHANNEL_FILE, changedBetween, type FileData, type FileSet } from "./files.ts";
import type { RosterMember } from "./home.ts";

const MAX_REQUESTS = 10;

/** Returns undefined for a file that belongs to the person or the loop. */
function ownerOf(name: string, members: readonly RosterMember[]): RosterMember | undefined {
  const role = name.startsWith("plan/") ? "planner" : name.startsWith("IR/") ? "executor" : undefined;
  return members.find((member) => member.role === role || name === `agents/${member.name}.md`);
}

function describeEdit(before: FileData | undefined, after: FileData | undefined): string {
  if (!after) return "Please remove it.";
  const [old, now] = [before ? asText(before.bytes) : "", asText(after.bytes)];
  if (old === undefined || now === undefined) return `Please ${before ? "replace" : "add"} it.`;
  const missingFrom = (text: string, other: string): string => {
    const known = new Set(other.split(/\r?\n/));
    const lines = text.split(/\r?\n/).filter((line) => line.trim() && !known.has(line));
    return clip(lines.join(" / "), 800);
  };
  const [out, added] = [missingFrom(old, now), missingFrom(now, old)];
  return [`Please ${before ? "change" : "add"} it.`, out && `Out: ${out}`, added && `In: ${added}`]
    .filter(Boolean)
    .join(" ");
}

export interface SortedChanges {
  own: string[];
  messages: Message[];
  /** Files of other owners that the agent edited. Those edits are not kept. */
  foreign: string[];
  /** The agent changed the files that it was to judge, so its sign-off would be about other content. */
  hasTampered: boolean;
}

export function sortChanges(
  before: FileSet,
  after: FileSet,
  member: RosterMember,
  members: readonly RosterMember[],
): SortedChanges {
  const changed = changedBetween(before, after);
  const own = changed.filter((name) => ownerOf(name, members)?.role === member.role);
  const [oldLog = "", newLog = ""] = [before, after].map((files) => String(files.get(CHANNEL_FILE)?.bytes ?? ""));
  const isAppended = rewrittenFrom(oldLog, newLog) === undefined;
  // An agent speaks only for itself, whatever name it typed.
  const typed = isAppended
    ? parseEntries(newLog)
        .slice(parseEntries(oldLog).length)
        .map((entry) => ({ ...entry, from: member.name }))
    : [];
  // A dot folder holds the CLI's own settings, and is no edit by the agent.
  const foreign = changed.filter(
    (name) => !own.includes(name) && !(name === CHANNEL_FILE && isAppended) && !name.startsWith("."),
  );
  const requests = foreign.slice(0, MAX_REQUESTS).map((name): Message => {
    const owner = ownerOf(name.replace(/^deliverables\//, "IR/"), members);
    const message =
      name === CHANNEL_FILE
        ? "I rewrote collab.md, which is append-only, so that did not land."
        : describeEdit(before.get(name), after.get(name));
    const to = owner && owner.role !== member.role ? owner.name : "person";
    return { from: member.name, to: [to], type: "request", ref: name, message };
  });
  const hasTampered = foreign.some(
    (name) => before.has(name) && /^(plan\/|IR\/|(feature|context|references)\.md$)/.test(name),
  );
  return { own, messages: [...typed, ...requests], foreign, hasTampered };
}
