import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { endFamily, OWNER } from "./descendants.ts";
import { ifPresent } from "./files.ts";
import { errorCode, messageOf } from "./trouble.ts";

export type Environment = Record<string, string | undefined>;

export interface ProcessRequest {
  command: readonly string[];
  cwd: string;
  /** The whole environment; nothing is inherited. */
  env: Environment;
  timeoutMs: number;
  /** Ends a process that printed nothing for this long. It has no effect with `outputFile`. */
  idleMs?: number;
  signal?: AbortSignal;
  input?: string;
  /** Both streams go straight to this file, so output of any size costs no memory. */
  outputFile?: string;
  onLine?(line: string, stream: "stdout" | "stderr"): void;
  /** For a command that starts services: what it leaves running stays until `endLeftovers`. */
  keepDescendants?: boolean;
  /** A variable that marks its processes in place of this loop's, so that a later loop does not end them as orphans. */
  owner?: string;
}

export interface ProcessResult {
  /** `stopped`: by the request's signal. `unstartable`: the program is missing or cannot be run. */
  ending: "exited" | "timeout" | "idle" | "stopped" | "unstartable";
  /** Only for `exited`, and not where a signal ended it. */
  exitCode: number | undefined;
  /** The end of what it printed, for messages. */
  lastOutput: string;
  ms: number;
  endLeftovers(): Promise<void>;
}

const KEPT_CHARACTERS = 4000;
/** Of a longer line, only the end is passed on. */
const LONGEST_LINE = 16_000_000;
const BEAT_MS = 250;
let started = 0;

export function shell(line: string): string[] {
  return ["/bin/sh", "-c", line];
}

/** Runs a program to its end or its deadline. Its descendants end with it, also those that hold its pipes. */
export async function runProcess(request: ProcessRequest): Promise<ProcessResult> {
  const began = performance.now();
  const { owner = OWNER } = request;
  const serial = `${++started}.`;
  const [program = "", ...args] = request.command;
  let lastOutput = "";
  let group: number | undefined;
  const endLeftovers = (): Promise<void> => endFamily(`${owner}=${serial}`, group);
  const result = (ending: ProcessResult["ending"], exitCode?: number): ProcessResult => ({
    ending,
    exitCode,
    lastOutput: stripVTControlCharacters(lastOutput).trim(),
    ms: performance.now() - began,
    endLeftovers,
  });
  if (request.signal?.aborted) return result("stopped");

  const output = request.outputFile ? openOutput(request.outputFile) : "pipe";
  const child = spawn(program, args, {
    cwd: request.cwd,
    env: { ...request.env, PWD: request.cwd, [owner]: serial },
    stdio: [request.input === undefined ? "ignore" : "pipe", output, output],
    // A session of its own: Ctrl-C reaches the loop alone, which decides what to stop.
    detached: true,
  });
  if (output !== "pipe") fs.closeSync(output);
  try {
    await once(child, "spawn");
  } catch (error) {
    lastOutput = errorCode(error) === "ENOENT" ? `${program} was not found` : messageOf(error);
    return result("unstartable");
  }
  group = child.pid;
  const closed = once(child, "close");
  // A program may end without reading its input.
  child.stdin?.on("error", () => {}).end(request.input);

  const clock = { total: 0, quiet: 0 };
  for (const name of ["stdout", "stderr"] as const) {
    const stream = child[name]?.setEncoding("utf8");
    if (!stream) continue;
    stream.on("data", (text: string) => {
      clock.quiet = 0;
      lastOutput = (lastOutput + text).slice(-KEPT_CHARACTERS);
    });
    const { onLine } = request;
    if (onLine) eachLine(stream, (line) => onLine(line, name));
  }

  let beat: NodeJS.Timeout | undefined;
  let stop = (): void => {};
  const ending = await new Promise<ProcessResult["ending"]>((end) => {
    child.once("exit", () => end("exited"));
    stop = () => end("stopped");
    if (request.signal?.aborted) stop();
    request.signal?.addEventListener("abort", stop);
    // Time is counted in beats, so the hours of a laptop's sleep are not held against the process.
    beat = setInterval(() => {
      clock.total += BEAT_MS;
      clock.quiet += BEAT_MS;
      if (clock.total >= request.timeoutMs) end("timeout");
      else if (output === "pipe" && clock.quiet >= (request.idleMs ?? Infinity)) end("idle");
    }, BEAT_MS);
  });
  clearInterval(beat);
  request.signal?.removeEventListener("abort", stop);

  if (ending !== "exited" || !request.keepDescendants) await endLeftovers();
  await Promise.race([closed, sleep(1000, undefined, { ref: false })]);
  child.stdout?.destroy();
  child.stderr?.destroy();
  await closed;
  if (request.outputFile) lastOutput = endOfFile(request.outputFile);
  return result(ending, ending === "exited" ? (child.exitCode ?? undefined) : undefined);
}

/** Not readline: that holds a line of any length, and in later Node releases also breaks at U+2028, inside JSON events. */
function eachLine(stream: Readable, onLine: (line: string) => void): void {
  let held = "";
  stream.on("data", (text: string) => {
    const [first = "", ...others] = text.split("\n");
    held += first;
    if (held.length > 2 * LONGEST_LINE) held = held.slice(-LONGEST_LINE);
    for (const next of others) {
      onLine(held.replace(/\r$/, ""));
      held = next;
    }
  });
  stream.on("close", () => held && onLine(held));
}

function openOutput(file: string): number {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.rmSync(file, { force: true });
  return fs.openSync(file, "a");
}

export function endOfFile(file: string): string {
  const fd = ifPresent(() => fs.openSync(file, "r"));
  if (fd === undefined) return "";
  const bytes = Buffer.alloc(KEPT_CHARACTERS);
  const length = fs.readSync(fd, bytes, 0, bytes.length, Math.max(0, fs.fstatSync(fd).size - bytes.length));
  fs.closeSync(fd);
  return stripVTControlCharacters(bytes.toString("utf8", 0, length));
}

/** How a process ended, as the rest of a sentence: "exited with 3". */
export function describeEnding({ ending, exitCode }: Pick<ProcessResult, "ending" | "exitCode">): string {
  const exited = exitCode === undefined ? "was ended by a signal" : `exited with ${exitCode}`;
  return {
    exited,
    timeout: "ran past its deadline",
    idle: "went silent for too long",
    stopped: "was stopped",
    unstartable: "could not be started",
  }[ending];
}
