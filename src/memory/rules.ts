import path from "node:path";
import type { BoardPlace } from "../board/board.ts";
import { Unreadable } from "../board/document.ts";
import { ExpectedError } from "../system/errors.ts";
import { readStored, writeJson } from "../system/files.ts";
import { localDay, oneLine } from "../system/text.ts";
import { addToPart, inertText, linesOf, type Note, newNote, openNote, partsOf, wordsOf } from "./note.ts";
import { editNote, glanceAt, RULES_FILE, readNoteText, withMemoryLock } from "./note-file.ts";

export interface Proposal {
  /** Never used twice. */
  number: number;
  rule: string;
  incident: string;
  at: number;
  status: "pending" | "accepted" | "declined";
}

/** A rule as it stands in RULES.md. The person's own have no incident. */
export interface Rule {
  rule: string;
  incident?: string;
}

interface Proposals {
  version: 1;
  proposals: Proposal[];
}

const MAX_TEXT = 500;
const INCIDENT = /^\s+[-*+]\s+Incident[^:]*:\s*(.*)$/i;
const NEW_RULES = newNote("# Rules", "");

function proposalsFile({ stateDir }: BoardPlace): string {
  return path.join(stateDir, "proposals.json");
}

function load(place: BoardPlace): Proposal[] {
  return readStored<Proposals>(proposalsFile(place), 1)?.proposals ?? [];
}

function save(place: BoardPlace, proposals: Proposal[]): void {
  writeJson(proposalsFile(place), { version: 1, proposals } satisfies Proposals);
}

function rulesIn(note: Note): Rule[] {
  const rules = partsOf(note)
    .flatMap(({ entries }) => entries)
    .map((entry) => {
      const under = linesOf(note, entry).slice(1);
      const incident = under.map((line) => INCIDENT.exec(line)?.[1]).find(Boolean);
      const wrapped = under.filter((line) => !/^\s*[-*+]\s/.test(line) && !incident);
      return { rule: oneLine([entry.text, ...wrapped].join(" ")), incident };
    });
  return rules.filter(({ rule }) => wordsOf(rule) !== "");
}

/** RULES.md is the truth: a rule that the person took out of it is in force no more. */
export function acceptedRules({ dir }: BoardPlace): Rule[] {
  return glanceAt(path.join(dir, RULES_FILE), (text) => rulesIn(openNote(text))) ?? [];
}

export function pendingRules(place: BoardPlace): Proposal[] {
  return load(place).filter(({ status }) => status === "pending");
}

/** Every rule that is pending, accepted or declined, and the person's own. */
export function knownRules(place: BoardPlace): string[] {
  const all = [...acceptedRules(place), ...load(place)];
  return [...new Map(all.map(({ rule }) => [wordsOf(rule), rule])).values()];
}

/** Stores those that name an incident and are not known yet, and gives their number. */
export function propose(place: BoardPlace, proposals: readonly { rule: string; incident: string }[]): number {
  return withMemoryLock(place.stateDir, () => {
    const stored = load(place);
    const before = stored.length;
    const known = new Set(["", ...knownRules(place).map(wordsOf)]);
    for (const proposal of proposals) {
      const rule = oneLine(proposal.rule, MAX_TEXT);
      const incident = oneLine(proposal.incident, MAX_TEXT);
      if (known.has(wordsOf(rule)) || wordsOf(incident) === "") continue;
      known.add(wordsOf(rule));
      stored.push({ number: (stored.at(-1)?.number ?? 0) + 1, rule, incident, at: Date.now(), status: "pending" });
    }
    if (stored.length > before) save(place, stored);
    return stored.length - before;
  });
}

function orTrouble(file: string, act: () => void): void {
  try {
    act();
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    throw new ExpectedError(`${file} was left alone: ${error.message}.`, "Put that right, then try again.");
  }
}

/** Prompts go on without a RULES.md that cannot be read; this is how the person hears of it. */
export function requireReadableRules({ dir }: BoardPlace): void {
  const file = path.join(dir, RULES_FILE);
  orTrouble(file, () => openNote(readNoteText(file) ?? ""));
}

function withRules(note: Note, accepted: readonly Proposal[]): Note {
  const there = new Set(rulesIn(note).map(({ rule }) => wordsOf(rule)));
  const lines = accepted
    .filter(({ rule }) => !there.has(wordsOf(rule)))
    .flatMap(({ rule, incident, at }) => [
      `- ${inertText(rule, MAX_TEXT)}`,
      `  - Incident, ${localDay(at)}: ${inertText(incident, MAX_TEXT)}`,
    ]);
  const parts = partsOf(note);
  const part = parts.find(({ title }) => wordsOf(title) === "rules") ?? parts.at(-1);
  return part ? addToPart(note, part, lines) : note;
}

/** Accepts or declines all of these, or none. Deciding the same again changes nothing. */
export function decide(place: BoardPlace, numbers: readonly number[], status: "accepted" | "declined"): Proposal[] {
  return withMemoryLock(place.stateDir, () => {
    const stored = load(place);
    const file = path.join(place.dir, RULES_FILE);
    const inForce = new Set(acceptedRules(place).map(({ rule }) => wordsOf(rule)));
    const chosen = [...new Set(numbers)].map((number) => {
      const proposal = stored.find((found) => found.number === number);
      if (!proposal) throw new ExpectedError(`There is no proposal ${number}.`, "`foldloop rules` lists them.");
      if (status === "declined" && proposal.status === "accepted" && inForce.has(wordsOf(proposal.rule))) {
        throw new ExpectedError(
          `Proposal ${number} has been accepted.`,
          `To withdraw it, delete its lines from ${file}.`,
        );
      }
      return proposal;
    });
    if (status === "accepted") {
      orTrouble(file, () => editNote(file, { fresh: NEW_RULES, edit: (note) => withRules(note, chosen) }));
    }
    for (const proposal of chosen) proposal.status = status;
    save(place, stored);
    return chosen;
  });
}
