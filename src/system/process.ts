import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { endFamily, OWNER } from "./descendants.ts";
import { errorCode, messageOf } from "./errors.ts";
import { capOutput, endOfFile, inWholeLines, KEPT_CHARACTERS, MAX_OUTPUT_MB, openOutput } from "./output.ts";
import { type Command, followCommand, markedDescriptors, noteProcesses } from "./tracking.ts";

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
  /**
   * Both streams go straight to this file, which costs no memory. Past `MAX_OUTPUT_MB` the file is cut, and the process
   * is ended unless it has `keepDescendants`: a deploy or a service is not ended for being talkative.
   */
  outputFile?: string;
  onLine?(line: string, stream: "stdout" | "stderr"): void;
  /** Like `onLine`, with all the lines that came together. It keeps up with a flood of short ones. */
  onLines?(text: string, stream: "stdout" | "stderr"): void;
  /** Called when its deadline or its silence ends it, before it is signalled. */
  onOverdue?(ending: "timeout" | "idle"): void;
  /** For a command that starts services: what it leaves running stays until `endLeftovers`. */
  keepDescendants?: boolean;
  /** A variable that marks its processes in place of this loop's, so that a later loop does not end them as orphans. */
  owner?: string;
}

export interface ProcessResult {
  /**
   * `stopped`: by the request's signal. `unstartable`: the program is missing or cannot be run. `flooded`: its
   * `outputFile` was cut, so nothing may be concluded from it.
   */
  ending: "exited" | "timeout" | "idle" | "flooded" | "stopped" | "unstartable";
  /** Only for `exited`, and not where a signal ended it. */
  exitCode: number | undefined;
  /** The end of what it printed, for messages. */
  lastOutput: string;
  ms: number;
  endLeftovers(): Promise<void>;
}

const BEAT_MS = 250;
/** A longer gap between two beats is a laptop's sleep, which is not held against the process. */
const LONGEST_BEAT_MS = 5000;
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
  let closeOutput = (): void => {};
  let unfollow = (): void => {};
  const command: Command = { group: undefined, known: [], outlives: request.owner !== undefined };
  const endLeftovers = (): Promise<void> =>
    endFamily(`${owner}=${serial}`, command.group, command.known).finally(() => {
      unfollow();
      closeOutput();
    });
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
    stdio: [
      request.input === undefined ? "ignore" : "pipe",
      output,
      output,
      ...(request.owner ? [] : markedDescriptors()),
    ],
    // A session of its own: Ctrl-C reaches the loop alone, which decides what to stop.
    detached: true,
  });
  const flood = new AbortController();
  if (output !== "pipe") closeOutput = capOutput(output, () => request.keepDescendants || flood.abort());
  try {
    await once(child, "spawn");
  } catch (error) {
    lastOutput = errorCode(error) === "ENOENT" ? `${program} was not found` : messageOf(error);
    closeOutput();
    return result("unstartable");
  }
  command.group = child.pid;
  unfollow = followCommand(command);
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
      // Timers and other jobs get a turn after each piece, however fast the pieces come.
      stream.pause();
      setImmediate(() => stream.resume());
    });
    const { onLine, onLines } = request;
    if (onLines) inWholeLines(stream, (text) => onLines(text, name));
    if (onLine) {
      inWholeLines(stream, (text) => {
        for (const line of text.split("\n")) onLine(line, name);
      });
    }
  }

  let beat: NodeJS.Timeout | undefined;
  let stop = (): void => {};
  const ending = await new Promise<ProcessResult["ending"]>((end) => {
    child.once("exit", () => end("exited"));
    stop = () => end("stopped");
    if (request.signal?.aborted) stop();
    request.signal?.addEventListener("abort", stop);
    flood.signal.addEventListener("abort", () => end("flooded"));
    let beatAt = performance.now();
    beat = setInterval(() => {
      const passed = Math.min(performance.now() - beatAt, LONGEST_BEAT_MS);
      beatAt = performance.now();
      clock.total += passed;
      clock.quiet += passed;
      if (clock.total >= request.timeoutMs) end("timeout");
      else if (output === "pipe" && clock.quiet >= (request.idleMs ?? Infinity)) end("idle");
    }, BEAT_MS);
  });
  clearInterval(beat);
  request.signal?.removeEventListener("abort", stop);

  if (ending === "timeout" || ending === "idle") request.onOverdue?.(ending);
  if (ending !== "exited" || !request.keepDescendants) await endLeftovers();
  else noteProcesses();
  // One long wait could run out while the loop is busy, before the last output has been read.
  for (let turns = 0; turns < 40; turns++) if (await Promise.race([closed, sleep(25, false, { ref: false })])) break;
  child.stdout?.destroy();
  child.stderr?.destroy();
  await closed;
  // What has an owner of its own outlives this loop, and is not watched for ever.
  if (request.owner) {
    unfollow();
    closeOutput();
  }
  if (request.outputFile) lastOutput = endOfFile(request.outputFile);
  if (ending === "exited" && flood.signal.aborted) return result("flooded");
  return result(ending, ending === "exited" ? (child.exitCode ?? undefined) : undefined);
}

/** How a process ended, as the rest of a sentence: "exited with 3". */
export function describeEnding({ ending, exitCode }: Pick<ProcessResult, "ending" | "exitCode">): string {
  const exited = exitCode === undefined ? "was ended by a signal" : `exited with ${exitCode}`;
  return {
    exited,
    timeout: "ran past its deadline",
    idle: "went silent for too long",
    flooded: `printed more than the limit of ${MAX_OUTPUT_MB} MB`,
    stopped: "was stopped",
    unstartable: "could not be started",
  }[ending];
}
