// Node starts a program by copying its own memory map, which costs three times what a short git command does, and a task
// takes thirty of those. So they are started by a small shell that stays for a moment.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import path from "node:path";
import { endFamily, OWNER } from "./descendants.ts";
import type { Environment } from "./process.ts";
import { quoted } from "./text.ts";
import { markedDescriptors } from "./tracking.ts";

export interface Output {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
  timedOut: boolean;
}

interface Request {
  cwd: string;
  env: Environment;
  /** Variables for this program alone. Their names are the caller's own. */
  more: Environment;
  input?: string;
  timeoutMs: number;
}

interface Starter {
  shell: ChildProcessWithoutNullStreams;
  /** Its environment, as text. */
  key: string;
  mark: string;
  retirement?: NodeJS.Timeout;
}

/** The shell's code for a program, or here a folder, that is not there. */
export const NOT_FOUND = 127;
const IDLE_MS = 5000;
const idle = new Set<Starter>();
let started = 0;

function keepAlive({ shell }: Starter, how: "ref" | "unref"): void {
  for (const handle of [shell, shell.stdin, shell.stdout, shell.stderr]) (handle as Socket)[how]();
}

/** It is waited for, so that it never outlives this process and its time counts as ours. */
function retire(starter: Starter): void {
  idle.delete(starter);
  clearTimeout(starter.retirement);
  starter.shell.ref();
  starter.shell.stdin.end();
}

function take(env: Environment): Starter {
  const key = JSON.stringify(env);
  const known = [...idle].find((starter) => starter.key === key);
  if (known) {
    idle.delete(known);
    clearTimeout(known.retirement);
    keepAlive(known, "ref");
    return known;
  }
  if (started === 0) process.on("beforeExit", () => idle.forEach(retire));
  const mark = `starter${++started}.`;
  const shell = spawn("/bin/sh", ["-s"], {
    cwd: "/",
    env: { ...env, [OWNER]: mark },
    detached: true,
    stdio: ["pipe", "pipe", "pipe", ...markedDescriptors()],
  }) as ChildProcessWithoutNullStreams;
  const starter = { shell, key, mark };
  shell.stdin.on("error", () => {});
  shell.on("exit", () => idle.delete(starter));
  return starter;
}

/** Runs a program that leaves nothing running. Every word is quoted, so none is the shell's. */
export function runBriefly(
  command: readonly string[],
  { cwd, env, more, input = "", timeoutMs }: Request,
): Promise<Output> {
  const starter = take(env);
  const { shell, mark } = starter;
  const end = `${OWNER}-${mark}`;
  const variables = Object.entries(more).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${quoted(value)}`,
  );
  const program = [...variables, ...command.map(quoted)].join(" ");
  const line = input ? `printf %s ${quoted(input)} | ${program}` : `${program} </dev/null`;
  return new Promise((resolve, reject) => {
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    let [outTail, errTail] = ["", ""];
    let ending: Promise<void> | undefined;
    const deadline = setTimeout(() => {
      ending = endFamily(`${OWNER}=${mark}`, shell.pid);
    }, timeoutMs);
    const finish = (exitCode: number, outCut?: number, errCut?: number): Output => {
      clearTimeout(deadline);
      for (const stream of [shell.stdout, shell.stderr]) stream.removeAllListeners("data");
      shell.off("close", onClose).off("error", reject);
      const said = Buffer.concat(stderr).subarray(0, errCut).toString();
      return {
        exitCode,
        stdout: Buffer.concat(stdout).subarray(0, outCut),
        stderr: said,
        timedOut: ending !== undefined,
      };
    };
    const onClose = (): void => {
      const output = finish(128);
      resolve(Promise.resolve(ending).then(() => output));
    };
    const look = (): void => {
      const at = outTail.lastIndexOf(end);
      if (at < 0 || !outTail.endsWith(";") || !errTail.endsWith(end) || ending) return;
      const output = finish(Number(outTail.slice(at + end.length, -1)), at - outTail.length, -end.length);
      keepAlive(starter, "unref");
      starter.retirement = setTimeout(retire, IDLE_MS, starter).unref();
      idle.add(starter);
      resolve(output);
    };
    const tailOf = (before: string, bytes: Buffer): string =>
      (before + bytes.subarray(-100).toString("latin1")).slice(-100);
    shell.stdout.on("data", (bytes: Buffer) => {
      stdout.push(bytes);
      outTail = tailOf(outTail, bytes);
      look();
    });
    shell.stderr.on("data", (bytes: Buffer) => {
      stderr.push(bytes);
      errTail = tailOf(errTail, bytes);
      look();
    });
    shell.on("close", onClose).on("error", reject);
    shell.stdin.write(
      `if cd -P ${quoted(path.resolve(cwd))}; then ${line}; else (exit ${NOT_FOUND}); fi; printf '${end}%d;' $?; cd /; printf ${end} >&2\n`,
    );
  });
}
