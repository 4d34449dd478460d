// The entries of collab.md.

import { localTime, oneLine } from "../system/text.ts";
import { tidyText } from "./files.ts";

export const ENTRY_TYPES = ["comment", "question", "rebuttal", "gap", "request", "scoreboard"] as const;
export type EntryType = (typeof ENTRY_TYPES)[number];

/** The name under which the loop itself posts. */
export const LOOP_NAME = "foldloop";
export const MAX_MESSAGE = 2000;

export interface Message {
  from: string;
  /** Names, or `all`. */
  to: string[];
  type: EntryType;
  ref: string;
  message: string;
}

export interface ChannelEntry extends Message {
  at: string;
  line: number;
  /** What is wrong with the entry as it was typed. It still counts. */
  flaw?: string;
}

export function namesIn(typed: string): string[] {
  const names = typed.split(/\s*(?:[,&+/]|\band\b)\s*/).map((name) => oneLine(name.replace(/[@*`<>]/g, ""), 60));
  return names.filter(Boolean).map((name) => (/^(all|everyone|both)$/i.test(name) ? "all" : name));
}

/** Every field is one line, so no text can start an entry of its own. */
export function formatEntry({ from, to, type, ref, message }: Message, at: number): string {
  const head = `### ${localTime(at)} - ${oneLine(from, 60)} -> ${oneLine(to.join(", "), 200) || "all"}`;
  return `${head}\n- type: ${type}\n- ref: ${oneLine(ref, 300) || "-"}\n- message: ${oneLine(message, MAX_MESSAGE)}\n`;
}

const HEADING =
  /^\s{0,3}#{1,6}\s*(?:(\d{4}-\d\d?-\d\d?(?:[ T]+\d\d?:\d\d(?::\d\d)?)?)\s*[-–—]?)?\s*(.{1,80}?)\s*(?:-+>|→|=>)\s*(.{1,200}?)\s*$/;
const FIELD = /^\s*(?:[-*+]\s*)?\**(type|ref|message)\**\s*:\**\s*(.*)$/i;

function flawOf(at: string, type: EntryType | undefined, message: string): string | undefined {
  if (!at) return "it has no date";
  if (!type) return `its type is not one of ${ENTRY_TYPES.join(", ")}`;
  return message ? undefined : "it has no message";
}

export function parseEntries(text: string): ChannelEntry[] {
  const found: { head: readonly (string | undefined)[]; line: number; fields: Map<string, string> }[] = [];
  let field = "message";
  let isFenced = false;
  // `hasMessage`: the last line with text was a `message:` field. `isEnded`: a full stop or blank line closed it.
  let [hasMessage, isEnded] = [false, false];
  for (const [index, line] of tidyText(text).split("\n").entries()) {
    if (/^\s*(```|~~~)/.test(line)) isFenced = !isFenced;
    const head = line.length < 400 ? HEADING.exec(line) : null;
    // A dated heading ends a fence that someone left open.
    if (head && (head[1] || !isFenced)) {
      found.push({ head, line: index + 1, fields: new Map() });
      [field, isFenced, hasMessage, isEnded] = ["message", false, false, false];
      continue;
    }
    // A remark that is typed with no heading must not vanish into an entry that has been read.
    if (isEnded && !isFenced && /^\S/.test(line) && !FIELD.test(line))
      found.push({ head: ["", "undated", "person", "all"], line: index + 1, fields: new Map([["type", "comment"]]) });
    const fields = found.at(-1)?.fields;
    const [, name, value = line] = (!isFenced && FIELD.exec(line)) || [];
    field = name?.toLowerCase() ?? "message";
    if (line.trim()) hasMessage = field === "message" && name !== undefined && value !== "";
    if (fields && value.trim()) fields.set(field, `${fields.get(field) ?? ""} ${value.trim()}`.trim());
    isEnded = hasMessage && (!line.trim() || /[.!?]\s*$/.test(line));
  }
  return found.map(({ head: [, at = "", from = "", to = ""], line, fields }) => {
    const typed = fields.get("type")?.toLowerCase().replace(/[`*.]/g, "");
    const type = ENTRY_TYPES.find((known) => known === typed);
    const message = fields.get("message") ?? "";
    const flaw = flawOf(at, type, message);
    const ref = (fields.get("ref") ?? "").replace(/^-$/, "");
    return { at, line, from: namesIn(from).join(", "), to: namesIn(to), type: type ?? "comment", ref, message, flaw };
  });
}

/** `names` are all the names of one recipient: its own and its role's. */
export function isFor({ to }: Message, names: readonly string[]): boolean {
  return to.some((name) => name === "all" || isAmong(name, names));
}

export function isAmong(name: string, names: readonly string[]): boolean {
  return names.some((own) => own.toLowerCase() === name.toLowerCase());
}

export const SIGNED_OFF = "Signed off";

/** A request is open until a recipient replies, to its author or on its ref, or until its author signs off. */
export function openRequests(entries: readonly ChannelEntry[], namesOf: (name: string) => string[]): ChannelEntry[] {
  return entries.filter((request, index) => {
    if (request.type !== "request") return false;
    const askers = namesOf(request.from);
    return !entries.slice(index + 1).some((later) => {
      if (isAmong(later.from, askers)) return later.type === "scoreboard" && later.message.startsWith(SIGNED_OFF);
      const isReply = (request.ref !== "" && later.ref === request.ref) || isFor(later, askers);
      return later.type !== "scoreboard" && later.from !== LOOP_NAME && isFor(request, namesOf(later.from)) && isReply;
    });
  });
}
