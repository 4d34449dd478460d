// collab.md, the one channel. The loop keeps a copy of it as last seen, and so knows when its past has changed.
import path from "node:path";
import { splitLines } from "../board/document.ts";
import { EXIT, ExpectedError } from "../system/errors.ts";
import { createNew, readText, writeAtomic } from "../system/files.ts";
import { type Entry, formatEntry, type Message, parseEntries } from "./entries.ts";
import { LOG } from "./files.ts";
import {
  append,
  logEvent,
  readPage,
  shown,
  updateRecord,
  type WorkspaceFeature,
  withWorkspaceLock,
} from "./workspace.ts";

const fileOf = ({ dir }: WorkspaceFeature): string => path.join(dir, LOG);
const seenFile = ({ stateDir }: WorkspaceFeature): string => path.join(stateDir, "seen.md");

/** An editor that tidies line endings, blank lines or trailing spaces has rewritten nothing. */
function linesOf(text: string): { words: string; number: number }[] {
  return text
    .split(/\r\n|\r|\n/)
    .flatMap((line, index) => (line.trim() ? { words: line.trim(), number: index + 1 } : []));
}

/** The first line of the old text that the new one does not have in its place. */
export function rewrittenFrom(old: string, now: string): number | undefined {
  const lines = linesOf(now);
  const before = linesOf(old);
  // Someone may have been typing the last line when it was seen.
  return before.find(({ words }, index) =>
    index === before.length - 1 ? !lines[index]?.words.startsWith(words) : lines[index]?.words !== words,
  )?.number;
}

export interface Channel {
  entries: Entry[];
  rewrittenFrom: number | undefined;
}

/** It writes nothing. */
export function lookAtChannel(feature: WorkspaceFeature): Channel {
  const text = readPage(fileOf(feature));
  return { entries: parseEntries(text), rewrittenFrom: rewrittenFrom(readText(seenFile(feature)) ?? "", text) };
}

export function describeRewrite(feature: WorkspaceFeature, line: number): string {
  return `${shown(fileOf(feature))} is append-only, and has been rewritten from line ${line}.`;
}

/** Its entries, which from now on count as seen. A rewrite stops everything until someone has settled it. */
export function readChannel(feature: WorkspaceFeature): Entry[] {
  return withWorkspaceLock(feature.workspace, () => {
    const text = readPage(fileOf(feature));
    const seen = readText(seenFile(feature)) ?? "";
    const line = rewrittenFrom(seen, text);
    const audit = `foldloop collab audit ${shown(feature.dir)}`;
    if (line !== undefined)
      throw new ExpectedError(
        describeRewrite(feature, line),
        `\`${audit} --restore\` puts the old entries back, and \`--accept\` keeps it as it is.`,
        EXIT.refused,
      );
    if (text !== seen) writeAtomic(seenFile(feature), text);
    return parseEntries(text);
  });
}

/** With `at`, the same messages are posted once, however often a restart asks. */
export function post(feature: WorkspaceFeature, messages: readonly Message[], at?: number): void {
  const text = messages.map((message) => `\n${formatEntry(message, at ?? Date.now())}`).join("");
  withWorkspaceLock(feature.workspace, () => {
    readChannel(feature);
    const isThere = at !== undefined && readPage(fileOf(feature)).replaceAll("\r\n", "\n").endsWith(text);
    if (text && !isThere) append(fileOf(feature), text);
    readChannel(feature);
  });
}

/** The entries that follow the last one which is as it was seen. */
function addedSince(seen: string, now: string): string {
  const wordsOf = ({ at, from, message }: Entry): string => `${at} ${from} ${message}`;
  const known = new Set(parseEntries(seen).map(wordsOf));
  const entries = parseEntries(now);
  const first = entries[entries.findLastIndex((entry) => known.has(wordsOf(entry))) + 1];
  return first
    ? `\n${splitLines(now)
        .slice(first.line - 1)
        .join("")}`
    : "";
}

/** Either way the version that loses is kept, and its path is given. */
export function settleRewrite(feature: WorkspaceFeature, how: "restore" | "accept"): string | undefined {
  return withWorkspaceLock(feature.workspace, () => {
    const [seen, now] = [readText(seenFile(feature)) ?? "", readPage(fileOf(feature))];
    if (rewrittenFrom(seen, now) === undefined) return undefined;
    const kept = path.join(feature.stateDir, `${how === "restore" ? "rewritten" : "replaced"}-${Date.now()}.md`);
    createNew(kept, how === "restore" ? now : seen);
    if (how === "restore") writeAtomic(fileOf(feature), seen + addedSince(seen, now));
    else writeAtomic(seenFile(feature), now);
    // Entries are counted, and the count means nothing now.
    if (how === "accept")
      updateRecord(feature, ({ stances }) =>
        Object.values(stances).map((stance) => Object.assign(stance, { read: 0 })),
      );
    logEvent(feature, `collab.md had been rewritten, and ${how === "restore" ? "was restored" : "that was accepted"}`);
    return kept;
  });
}
