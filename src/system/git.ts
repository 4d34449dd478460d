import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { endFamily, OWNER } from "./descendants.ts";
import { diskFull, EXIT, ExpectedError } from "./errors.ts";
import type { Environment } from "./process.ts";
import { NOT_FOUND, type Output, runBriefly } from "./starter.ts";
import { tail } from "./text.ts";
import { markedDescriptors } from "./tracking.ts";

export interface GitOptions {
  input?: string | Buffer;
  env?: Environment;
  /** Lets git use the terminal, for a signing key's passphrase. */
  interactive?: boolean;
  /** When to end git, with the ssh and credential helpers that it started. */
  timeoutMs?: number;
}

export class GitFailure extends ExpectedError {}

// The person's hooks are run apart, at a delivery. Background helpers would outlive their deadline.
const ALWAYS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "gc.auto=0",
  "maintenance.auto=false",
  "core.quotePath=false",
];
const DEADLINE_MS = 20 * 60_000;
/** How long after git's exit its output is waited for. An ssh master that stays behind holds the pipes for good. */
const LINGER_MS = 1000;
let started = 0;

/** Set when foldloop is started from a git hook; they would aim every git call at that repository and index. */
export const GIT_LOCATION =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|PREFIX|NAMESPACE)$/;

function notStarted(cwd: string, why: string): ExpectedError {
  return new ExpectedError(`git could not be started in ${cwd} (${why}).`, "Install git 2.38 or newer, on PATH.");
}

function gitEnvironment(): Environment {
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !GIT_LOCATION.test(name)));
  return { ...inherited, LC_ALL: "C", GIT_TERMINAL_PROMPT: "0", GIT_OPTIONAL_LOCKS: "0" };
}

const withSettings = (args: readonly string[]): string[] => [...ALWAYS.flatMap((setting) => ["-c", setting]), ...args];

/** Runs git and gives its result, whatever the exit code. */
export async function tryGit(cwd: string, given: readonly string[], options: GitOptions = {}): Promise<Output> {
  const env = gitEnvironment();
  const args = withSettings(given);
  const { input, interactive, timeoutMs, env: more = {} } = options;
  // A shell cannot carry a NUL.
  const isText = !Buffer.isBuffer(input) && ![input ?? "", ...args].some((word) => word.includes("\0"));
  if (!isText || interactive || timeoutMs !== undefined) return startGit(cwd, args, { ...env, ...more }, options);
  const output = await runBriefly(["git", ...args], { cwd, env, more, input, timeoutMs: DEADLINE_MS });
  if (output.exitCode === NOT_FOUND) throw notStarted(cwd, tail(output.stderr, 200));
  return output;
}

function startGit(cwd: string, args: string[], env: Environment, options: GitOptions): Promise<Output> {
  const mark = `git${++started}.`;
  const child = spawn("git", args, {
    cwd,
    env: { [OWNER]: mark, ...env },
    detached: !options.interactive,
    // With the terminal it shares the person's process group, which no later run may end.
    stdio: ["pipe", "pipe", "pipe", ...(options.interactive ? [] : markedDescriptors())],
  }) as ChildProcessWithoutNullStreams;
  let ending: Promise<void> | undefined;
  const deadline = setTimeout(() => {
    ending = endFamily(`${OWNER}=${mark}`, options.interactive ? undefined : child.pid);
    child.kill();
  }, options.timeoutMs ?? DEADLINE_MS);
  if (options.timeoutMs !== undefined) {
    child.on("exit", () => {
      clearTimeout(deadline);
      setTimeout(() => child.stderr.destroy(), LINGER_MS).unref();
    });
  }
  const stdout: Buffer[] = [];
  let stderr = "";
  child.stdout.on("data", (bytes: Buffer) => stdout.push(bytes));
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr += text;
  });
  child.stdin.on("error", () => {}).end(options.input);
  return new Promise<Output>((resolve, reject) => {
    child.on("error", (error) => reject(notStarted(cwd, error.message)));
    child.on("close", (code) => {
      resolve({ exitCode: code ?? 128, stdout: Buffer.concat(stdout), stderr, timedOut: ending !== undefined });
    });
  }).finally(() => {
    clearTimeout(deadline);
    return ending;
  });
}

export function gitFailure(args: readonly string[], stderr: string): ExpectedError {
  if (/No space left on device|Out of diskspace|Disk quota exceeded/.test(stderr))
    return diskFull("git could not write");
  const lock = /Unable to create '(.+\.lock)': File exists/.exec(stderr)?.[1];
  if (lock) {
    return new ExpectedError(
      `Another git process holds ${lock}.`,
      "Let it finish; if none is running, delete that file.",
      EXIT.later,
    );
  }
  const command = args.find((arg, index) => !arg.startsWith("-") && args[index - 1] !== "-c");
  return new GitFailure(`git ${command} failed: ${tail(stderr, 1500)}`, "Fix what git names, then try again.");
}

/** Runs git and gives its output, less the last newline. A failure is `Trouble`. */
export async function git(cwd: string, args: readonly string[], options: GitOptions = {}): Promise<string> {
  const { exitCode, stdout, stderr } = await tryGit(cwd, args, options);
  if (exitCode !== 0) throw gitFailure(args, stderr);
  return stdout.toString("utf8").replace(/\n$/, "");
}

/**
 * Moves a ref from one commit to another, and holds git's lock on it while `act` runs. If that throws or this process
 * dies, the ref stays. False: it was not at `from`.
 */
export async function withLockedRef(
  cwd: string,
  ref: string,
  from: string,
  to: string,
  act: () => Promise<void>,
): Promise<boolean> {
  const args = ["update-ref", "-m", "foldloop", "--stdin"];
  const child = spawn("git", withSettings(args), { cwd, env: gitEnvironment(), detached: true });
  const said = { stdout: "", stderr: "" };
  const exited = new Promise<number | null>((resolve, reject) => {
    child.on("error", (error) => reject(notStarted(cwd, error.message))).on("close", resolve);
  });
  const prepared = new Promise<true>((resolve) => {
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text: string) => {
        said[name] += text;
        if (said.stdout.includes("prepare: ok")) resolve(true);
      });
    }
  });
  child.stdin.on("error", () => {}).write(`start\nupdate ${ref} ${to} ${from}\nprepare\n`);
  try {
    if ((await Promise.race([prepared, exited])) === true) {
      await act();
      child.stdin.write("commit\n");
    }
  } finally {
    child.stdin.end();
    await exited;
  }
  if (said.stdout.includes("commit: ok")) return true;
  if (/but expected|unable to resolve reference/.test(said.stderr)) return false;
  throw gitFailure(args, said.stderr);
}

const facts = new Map<string, string>();
const MOST_FACTS = 100;

/** `git`, for a question about these objects alone. Where they are named by their ids, its answer cannot change. */
export async function factAbout(objects: readonly string[], cwd: string, args: readonly string[]): Promise<string> {
  const key = JSON.stringify([cwd, args]);
  const fact = facts.get(key) ?? (await git(cwd, args));
  if (facts.size >= MOST_FACTS) facts.clear();
  if (objects.every((name) => /^[\da-f]{40,64}$/.test(name))) facts.set(key, fact);
  return fact;
}

/** For a question that git may answer with no: its output, or undefined. */
export async function askGit(cwd: string, args: readonly string[]): Promise<string | undefined> {
  const { exitCode, stdout } = await tryGit(cwd, args);
  return exitCode === 0 ? stdout.toString("utf8").replace(/\n$/, "") : undefined;
}

/** The entries of output that was asked for with `-z`. */
export function nulSeparated(output: string): string[] {
  return output.split("\0").filter(Boolean);
}
