import path from "node:path";
import type { BoardPlace } from "../board/board.ts";
import { requireReadable } from "../board/text-file.ts";
import { ExpectedError } from "../system/errors.ts";
import { readStored, writeJson } from "../system/files.ts";
import { localDay, oneLine } from "../system/text.ts";
import { addToPart, inertText, lettersOf, linesOf, type Note, newNote, openNote, partsOf } from "./note.ts";
import { editNote, RULES_FILE, readLeniently, readNoteText, withMemoryLock } from "./note-file.ts";

export interface RuleProposal {
  /** A number is never given to a second proposal. */
  number: number;
  rule: string;
  incident: string;
  at: number;
  status: "pending" | "accepted" | "declined";
}

/** A rule in RULES.md. One that the person wrote has no incident. */
export interface AcceptedRule {
  rule: string;
  incident?: string;
}

interface StoredProposals {
  version: 1;
  proposals: RuleProposal[];
}

const MAX_TEXT = 500;
const INCIDENT = /^\s+[-*+]\s+Incident[^:]*:\s*(.*)$/i;
const NEW_RULES = newNote("# Rules", "");

function proposalsFile({ stateDir }: BoardPlace): string {
  return path.join(stateDir, "proposals.json");
}

function load(place: BoardPlace): RuleProposal[] {
  return readStored<StoredProposals>(proposalsFile(place), 1)?.proposals ?? [];
}

function save(place: BoardPlace, proposals: RuleProposal[]): void {
  writeJson(proposalsFile(place), { version: 1, proposals } satisfies StoredProposals);
}

function rulesIn(note: Note): AcceptedRule[] {
  const rules = partsOf(note)
    .flatMap(({ entries }) => entries)
    .map((entry) => {
      const under = linesOf(note, entry).slice(1);
      const incident = under.map((line) => INCIDENT.exec(line)?.[1]).find(Boolean);
      const wrapped = under.filter((line) => !/^\s*[-*+]\s/.test(line) && !incident);
      return { rule: oneLine([entry.text, ...wrapped].join(" ")), incident };
    });
  return rules.filter(({ rule }) => lettersOf(rule) !== "");
}

/** RULES.md decides: a rule that the person has deleted from it is no longer in force. */
export function acceptedRules({ dir }: BoardPlace): AcceptedRule[] {
  return readLeniently(path.join(dir, RULES_FILE), (text) => rulesIn(openNote(text))) ?? [];
}

export function pendingRules(place: BoardPlace): RuleProposal[] {
  return load(place).filter(({ status }) => status === "pending");
}

/** Every rule that is pending, accepted or declined, and the person's own. */
export function knownRules(place: BoardPlace): string[] {
  const all = [...acceptedRules(place), ...load(place)];
  return [...new Map(all.map(({ rule }) => [lettersOf(rule), rule])).values()];
}

/** Stores the proposals that are new and name an incident. Returns how many were stored. */
export function propose(place: BoardPlace, proposals: readonly { rule: string; incident: string }[]): number {
  return withMemoryLock(place.stateDir, () => {
    const stored = load(place);
    const before = stored.length;
    const known = new Set(["", ...knownRules(place).map(lettersOf)]);
    for (const proposal of proposals) {
      const rule = oneLine(proposal.rule, MAX_TEXT);
      const incident = oneLine(proposal.incident, MAX_TEXT);
      if (known.has(lettersOf(rule)) || lettersOf(incident) === "") continue;
      known.add(lettersOf(rule));
      stored.push({ number: (stored.at(-1)?.number ?? 0) + 1, rule, incident, at: Date.now(), status: "pending" });
    }
    if (stored.length > before) save(place, stored);
    return stored.length - before;
  });
}

/** Prompts silently leave out an unreadable RULES.md, so `foldloop rules` calls this to tell the person. */
export function requireReadableRules({ dir }: BoardPlace): void {
  const file = path.join(dir, RULES_FILE);
  requireReadable(file, () => openNote(readNoteText(file) ?? ""));
}

function withRules(note: Note, accepted: readonly RuleProposal[]): Note {
  const there = new Set(rulesIn(note).map(({ rule }) => lettersOf(rule)));
  const lines = accepted
    .filter(({ rule }) => !there.has(lettersOf(rule)))
    .flatMap(({ rule, incident, at }) => [
      `- ${inertText(rule, MAX_TEXT)}`,
      `  - Incident, ${localDay(at)}: ${inertText(incident, MAX_TEXT)}`,
    ]);
  const parts = partsOf(note);
  const part = parts.find(({ title }) => lettersOf(title) === "rules") ?? parts.at(-1);
  return part ? addToPart(note, part, lines) : note;
}

/** Accepts or declines all of these proposals, or on an error none. Repeating a decision changes nothing. */
export function decide(place: BoardPlace, numbers: readonly number[], status: "accepted" | "declined"): RuleProposal[] {
  return withMemoryLock(place.stateDir, () => {
    const stored = load(place);
    const file = path.join(place.dir, RULES_FILE);
    const inForce = new Set(acceptedRules(place).map(({ rule }) => lettersOf(rule)));
    const chosen = [...new Set(numbers)].map((number) => {
      const proposal = stored.find((found) => found.number === number);
      if (!proposal) throw new ExpectedError(`There is no proposal ${number}.`, "`foldloop rules` lists them.");
      if (status === "declined" && proposal.status === "accepted" && inForce.has(lettersOf(proposal.rule))) {
        throw new ExpectedError(
          `Proposal ${number} has been accepted.`,
          `To withdraw it, delete its lines from ${file}.`,
        );
      }
      return proposal;
    });
    if (status === "accepted") {
      requireReadable(file, () => editNote(file, { fresh: NEW_RULES, edit: (note) => withRules(note, chosen) }));
    }
    for (const proposal of chosen) proposal.status = status;
    save(place, stored);
    return chosen;
  });
}
