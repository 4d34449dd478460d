// Finds, in what a failed command printed, a path that the fence kept from it.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { stripVTControlCharacters } from "node:util";
import { bestEffort } from "../system/cache.ts";
import { ExpectedError } from "../system/errors.ts";
import { isWithin, realPath } from "../system/paths.ts";
import type { Fence } from "./fence.ts";
import { ruleFor } from "./fence.ts";

/** The fence kept a command from something that it needs. That says nothing of the work, so it is no strike. */
export class FenceDenied extends ExpectedError {}

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "gi");

/** Node's recursive `mkdir` reports a read-only folder as a missing one. */
const NOT_WRITTEN = anyOf(/read-only file system/, /ENOENT(?=.*\bmkdir\b)/);
/** Java drops the cause when it cannot make a folder, so Maven and Gradle say only this much. */
const NOT_CREATED = anyOf(
  /(could not|cannot|unable to|failed to) create [\w ]*(?=['"`]?\/)/,
  /(?<=\.(lock|lck|part)) \(no such file/,
);
/** Seatbelt says this of a read and of a write alike. bubblewrap's mounts never do. */
const FORBIDDEN = process.platform === "darwin" ? [/operation not permitted/] : [];
/** Words as common as "not found" count only right beside a path. */
const NOT_READ = anyOf(
  ...FORBIDDEN,
  /\b(ENOENT|EACCES|ECONNREFUSED)\b|no such file|permission denied|connection refused/,
  /(?<=\/[^\s:]+): (command )?not found|(?<=\/\S+) does not exist|(file|directory) not found(?=: ['"`]?\/)/,
  /(can.?not|can't|could not|unable to) (find|open|read)(?= (module |file )?['"`]?\/)|cannot connect(?=.*unix:)/,
);
/** What follows these words is a warning, a quoted line of source, or what a test hoped for. */
const NO_ERROR =
  /^\W*(\w+ )?warn(ing)?\b|^[\s>]*\d+ ?\||\b(expect(ed)?|assert|should|want)\b(?!.*\b(got|received|but|no error)\b)/i;
const PATH = /(?<=['"`‘])\/[^'"`’\n]+(?=['"`’])|(?<=^|[\s=([]|unix:\/\/)\/[^\s'"`’:,;)\]]*[^\s'"`’:,;)\].]/g;
/** cargo names the path a few lines above the cause. */
const LINES_ABOVE = 4;

/** For each error in a line, the path that it is about, which is the nearest one. */
function pathsOf(errors: RegExp, lines: readonly string[], at: number): string[] {
  const line = lines[at] ?? "";
  return [...line.matchAll(errors)].flatMap(({ index: start, 0: words }) => {
    if (NO_ERROR.test(line.slice(0, start).replace(PATH, ""))) return [];
    const distance = ({ index, 0: text }: RegExpExecArray): number =>
      Math.max(index - start - words.length, start - index - text.length);
    const [own] = [...line.matchAll(PATH)].sort((one, other) => distance(one) - distance(other));
    const above = /\(os error \d+\)/.test(line) ? lines.slice(Math.max(0, at - LINES_ABOVE), at) : [];
    const named = own?.[0] ?? above.flatMap((earlier) => earlier.match(PATH) ?? []).at(-1);
    return named ? realPath(named) : [];
  });
}

function nearestExisting(file: string): string {
  return fs.existsSync(file) ? file : nearestExisting(path.dirname(file));
}

const mayAccess = (file: string, mode: number): boolean => bestEffort(() => fs.accessSync(file, mode) ?? true) === true;

/** What to list in the settings: a tool's own folder in the home folder, or else the folder that the file is in. */
function entryFor(file: string, access: "read" | "write"): string {
  const home = realPath(os.homedir());
  const isFolder = bestEffort(() => fs.statSync(file).isDirectory()) ?? !path.extname(file);
  const named = access === "read" || isFolder || path.dirname(file) === home ? file : path.dirname(file);
  if (!isWithin(home, named)) return named;
  const relative = path.relative(home, named);
  const own = /^(\.(config|cache|local\/(share|state))\/[^/]+|Library\/[^/]+\/[^/]+|\.(local\/)?[^/]+)/.exec(
    relative,
  )?.[0];
  return `~/${(access === "write" && own) || relative}`;
}

function isUnwritable({ rules }: Fence, file: string): boolean {
  return ruleFor(rules, file).access !== "write" && mayAccess(nearestExisting(file), fs.constants.W_OK);
}

function isHidden({ rules }: Fence, file: string, line: string): boolean {
  const rule = ruleFor(rules, file);
  const stats = bestEffort(() => fs.statSync(file));
  if (!stats || !mayAccess(file, fs.constants.R_OK)) return false;
  // bubblewrap shows a hidden folder as an empty one, so it is never missing.
  if (rule.path === file && stats.isDirectory() && FORBIDDEN.length === 0) return false;
  if (rule.access === "none") return true;
  if (!rule.from || rule.from === rule.path || rule.access !== "write") return false;
  // An old file in /tmp that a test misses is most likely its own output, left from when the person ran it.
  const isFromShell = /^[a-z/][\w/.-]*: /.test(line);
  return isFromShell || stats.isSocket() || stats.mtimeMs > performance.timeOrigin;
}

/** `what` names the command: 'The rung "test"'. Only what would have worked outside the fence counts. */
export function findDenial(fence: Fence, output: string, what: string): FenceDenied | undefined {
  const lines = output.split("\n").map((line) => stripVTControlCharacters(line.slice(0, 2000)));
  const home = realPath(os.homedir());
  for (const [at, line] of lines.entries()) {
    const hidden = pathsOf(NOT_READ, lines, at).find((file) => isHidden(fence, file, line));
    const written = [
      ...pathsOf(NOT_WRITTEN, lines, at),
      ...pathsOf(NOT_CREATED, lines, at).filter((file) => file.startsWith(`${home}/.`)),
      ...(hidden ? [] : FORBIDDEN.flatMap((words) => pathsOf(anyOf(words), lines, at))),
    ].find((file) => isUnwritable(fence, file));
    const [file, access] = written ? [written, "write" as const] : [hidden, "read" as const];
    if (!file) continue;
    // A missing entry of `sandbox.write` is made as a folder.
    const mayBeNewFile = path.dirname(file) === home && !fs.existsSync(file) && !/mkdir|directory/i.test(line);
    const first = mayBeNewFile ? " If it is a file, create it first." : "";
    return new FenceDenied(
      `${what} needs to ${access} ${file}, which the fence does not allow.`,
      `If it should, add \`sandbox: { ${access}: [${JSON.stringify(entryFor(file, access))}] }\` to foldloop.yaml.${first} No task is charged for it.`,
    );
  }
  return undefined;
}
