// Finds, in what a failed command printed, a path that the fence kept from it.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { bestEffort } from "../system/cache.ts";
import { ExpectedError } from "../system/errors.ts";
import { isWithin, realPath } from "../system/paths.ts";
import type { Fence } from "./fence.ts";
import { ruleFor } from "./fence.ts";

/** The fence kept a command from something that it needs. That says nothing of the work, so it is no strike. */
export class FenceDenied extends ExpectedError {}

/** Node's recursive `mkdir` reports a read-only folder as a missing one. */
const NOT_WRITTEN = /EROFS|read-only file system|EPERM|operation not permitted|ENOENT(?=.*\bmkdir\b)/i;
const NOT_READ =
  /ENOENT|EACCES|EPERM|no such file|permission denied|not permitted|not found|(can.?not|can't) (find|open|connect)/i;
const PATH = /(?<=['"`‘])\/[^'"`’\n]+(?=['"`’])|(?<=^|[\s=([]|unix:\/\/)\/[^\s'"`’:,;)\]]*[^\s'"`’:,;)\].]/g;
/** cargo and some others name the path a few lines above the cause. */
const LINES_ABOVE = 4;

/** The paths that a line's error may be about, the likeliest first. */
function pathsAround(lines: readonly string[], at: number, column: number): string[] {
  const found = (line = ""): RegExpExecArray[] => [...line.matchAll(PATH)];
  const distance = ({ index, 0: text }: RegExpExecArray): number =>
    Math.max(index - column, column - index - text.length);
  const own = found(lines[at]).sort((one, other) => distance(one) - distance(other));
  if (own.length > 0) return own.map(([text]) => text);
  return lines
    .slice(Math.max(0, at - LINES_ABOVE), at)
    .flatMap((line) => found(line).map(([text]) => text))
    .reverse();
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
  const own = /^(\.(config|cache|local\/(share|state))\/[^/]+|Library\/[^/]+\/[^/]+|\.[^/]+)/.exec(relative)?.[0];
  return `~/${(access === "write" && own) || relative}`;
}

/** `what` names the command: 'The rung "test"'. Only what would have worked outside the fence counts. */
export function findDenial({ rules }: Fence, output: string, what: string): FenceDenied | undefined {
  const lines = output.split("\n").map((line) => line.slice(0, 2000));
  const denied = (file: string, access: "read" | "write"): FenceDenied =>
    new FenceDenied(
      `${what} needs to ${access} ${file}, which the fence does not allow.`,
      `If it should, add \`sandbox: { ${access}: [${JSON.stringify(entryFor(file, access))}] }\` to foldloop.yaml. No task is charged for it.`,
    );
  for (const [at, line] of lines.entries()) {
    const [writing, reading] = [NOT_WRITTEN.exec(line), NOT_READ.exec(line)];
    const [written] = writing ? pathsAround(lines, at, writing.index).map(realPath) : [];
    if (written && ruleFor(rules, written).access !== "write" && mayAccess(nearestExisting(written), fs.constants.W_OK))
      return denied(written, "write");
    const hidden = (reading ? pathsAround(lines, at, reading.index).map(realPath) : []).find((file) => {
      const { access, from } = ruleFor(rules, file);
      return (
        (access === "none" || (from && access === "write")) && mayAccess(file, fs.constants.R_OK) && file !== "/tmp"
      );
    });
    if (hidden) return denied(hidden, "read");
  }
  return undefined;
}
