// What the loop stores about a feature, and what follows from it. The shape is a stored format.
import type { Spend } from "../board/record.ts";
import { SEATS, type Seat } from "../settings/vocabulary.ts";
import { type Entry, isAmong, isFor, LOOP, type Message } from "./entries.ts";
import type { Content } from "./files.ts";
import type { Player } from "./home.ts";

export type Phase = "planning" | "implementation";

export interface Stance extends Partial<Content> {
  /** How many entries it had been shown, at its last turn. */
  read: number;
  /** The number of that turn. */
  turn: number;
  /** What it said then, if it did not sign. */
  objection?: string;
  /** Who held the seat. */
  agent: string;
  /** Set if all that it said was a question to a person: the hash of the content that it asked about. */
  asked?: string;
}

/** A turn that has been paid for, and is not in the folder yet. */
export interface Taken {
  seat: Seat;
  /** In base64; null for one that it removed. `was` is the digest that the agent saw. */
  files: { name: string; was: string | null; bytes: string | null; isProgram: boolean }[];
  messages: Message[];
  events: string[];
  at: number;
  stance: Stance;
}

export interface FeatureRecord {
  version: 1;
  stances: Partial<Record<Seat, Stance>>;
  turns: number;
  /** A run that has not come to a stop. `mark` is the state at the start of the round, and `done` who has had their turn. */
  run?: { round: number; idle: number; mark: string; phase: Phase; done: Seat[] };
  taken?: Taken;
  spend: Spend;
  /** The work for which the check last failed. */
  failed?: { work: string; why: string };
  /** By file, the digests that the loop has put into deliverables/. `work` is set once all of them are there. */
  delivered?: { work?: string; files: [name: string, digest: string][] };
}

export function hasSigned({ stances }: FeatureRecord, seat: Seat, content: Content, what: keyof Content): boolean {
  return content[what] !== undefined && stances[seat]?.[what] === content[what];
}

export function allSigned(record: FeatureRecord, content: Content, what: keyof Content): boolean {
  return SEATS.every((seat) => hasSigned(record, seat, content, what));
}

/** Any change to the plan or the brief takes the feature back to planning. */
export function phaseOf(record: FeatureRecord, content: Content): Phase {
  return allSigned(record, content, "plan") ? "implementation" : "planning";
}

export const SIGNS: Record<Phase, keyof Content> = { planning: "plan", implementation: "work" };

/** The phase's owner writes, and then the other two judge. */
export const ORDER: Record<Phase, readonly Seat[]> = {
  planning: ["planner", "executor", "validator"],
  implementation: ["executor", "planner", "validator"],
};

export function unread(record: FeatureRecord, { seat, name }: Player, entries: readonly Entry[]): Entry[] {
  const names = [name, seat];
  return entries
    .slice(record.stances[seat]?.read ?? 0)
    .filter((entry) => entry.type !== "scoreboard" && !isAmong(entry.from, names) && isFor(entry, names));
}

export function isOutsider(name: string, players: readonly Player[]): boolean {
  return !isAmong(name, [LOOP, "all", ...players.flatMap((player) => [player.name, player.seat])]);
}

/** What a person has typed, and every request, is heard before anything is delivered. */
export function unheard(record: FeatureRecord, players: readonly Player[], entries: readonly Entry[]): Entry[] {
  return players
    .flatMap((player) => unread(record, player, entries))
    .filter(({ from, type }) => type === "request" || isOutsider(from, players));
}

/** An agent that has signed what is there is called only for something that it has not heard. */
export function isDue(
  record: FeatureRecord,
  player: Player,
  phase: Phase,
  content: Content,
  entries: readonly Entry[],
): boolean {
  const isOwner = ORDER[phase][0] === player.seat;
  // There is nothing to judge yet, though the owner may have asked something.
  if (!isOwner && content[SIGNS[phase]] === undefined) return unread(record, player, entries).length > 0;
  if (!hasSigned(record, player.seat, content, SIGNS[phase]) || unread(record, player, entries).length > 0) return true;
  const own = record.stances[player.seat]?.turn ?? 0;
  return isOwner && Object.values(record.stances).some(({ turn, objection }) => objection !== undefined && turn > own);
}

/** A sign-off on the work covers its plan too. A refusal withdraws only what the phase is about. */
export function afterVote(
  before: Stance | undefined,
  phase: Phase,
  content: Content,
  signs: boolean,
): Partial<Content> {
  if (phase === "planning") return { plan: signs ? content.plan : undefined, work: undefined };
  return signs ? content : { plan: before?.plan, work: undefined };
}
