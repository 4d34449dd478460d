// Starts a process inside the fence, or refuses. It never falls back to running outside.

import fs from "node:fs";
import path from "node:path";
import { bestEffort } from "../system/cache.ts";
import { ExpectedError } from "../system/errors.ts";
import { remove } from "../system/files.ts";
import { realPath } from "../system/paths.ts";
import type { Environment, ProcessRequest, ProcessResult } from "../system/process.ts";
import { describeEnding, runProcess, shell } from "../system/process.ts";
import { oneLine } from "../system/text.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { type FenceDenied, findDenial } from "./denial.ts";
import type { Confiner } from "./fence.ts";
import type { FenceRequest } from "./rules.ts";
import { buildFence, sandboxOf } from "./rules.ts";
import { seatbelt } from "./seatbelt.ts";

export const CONFINER: Confiner = process.platform === "darwin" ? seatbelt : bubblewrap;

/** No fence can start on this machine. */
export class NoFence extends ExpectedError {}

let isKnownToStart = false;

/** Tries the fence once, since its own failure would later look like that of an agent or a test. */
export async function requireFence(): Promise<void> {
  if (isKnownToStart) return;
  const trial = CONFINER.wrap({ rules: [], isOffline: false }, shell(":"), "/", {});
  const { exitCode, ending, lastOutput } = await runProcess({ ...trial, cwd: "/", timeoutMs: 60_000 });
  isKnownToStart = exitCode === 0;
  if (isKnownToStart) return;
  const cause =
    ending === "unstartable" ? `${path.basename(trial.command[0] ?? "")} was not found` : oneLine(lastOutput, 300);
  throw new NoFence(
    `The fence around agents cannot start: ${cause || describeEnding({ ending, exitCode })}`,
    `${CONFINER.advise(lastOutput)} Or set \`sandbox: false\` in foldloop.yaml, to let agents and their code run with all your rights.`,
  );
}

/** These lead to a terminal, a desktop or an agent that would act for the process outside the fence. */
const OF_THE_SESSION =
  /^(SSH_(AUTH_SOCK|AGENT_PID)|GPG_AGENT_INFO|(GIT|SSH)_ASKPASS|DBUS_\w+|XDG_RUNTIME_DIR|(WAYLAND_)?DISPLAY|XAUTHORITY|TMUX\w*|STY|ZELLIJ\w*|NVIM\w*|KITTY_LISTEN_ON|WEZTERM_UNIX_SOCKET|VSCODE_\w+|OP_SESSION_\w+)$/;

/** The variables that a fenced process does not get. */
export function withheldFrom(env: Environment, { settings, isSecret }: FenceRequest): string[] {
  const given = sandboxOf(settings).env;
  return Object.keys(env).filter(
    (name) => (OF_THE_SESSION.test(name) || isSecret(name, env[name])) && !given.includes(name),
  );
}

export interface FencedResult extends ProcessResult {
  /** The error to raise if `output` shows that the fence was in the way. `what` names the command for the person. */
  denial(what: string, output?: string): FenceDenied | undefined;
}

/** bubblewrap reports a signal as a shell does. This one is SIGKILL, which a machine that is out of memory sends. */
const KILLED = 128 + 9;

/** `runProcess`, inside the fence if there is a request for one. */
export async function runFenced(request: FenceRequest | undefined, given: ProcessRequest): Promise<FencedResult> {
  if (!request) return { ...(await runProcess(given)), denial: () => undefined };
  await requireFence();
  // Where the process sees the real path, that must be short enough to hold a socket.
  const parent = CONFINER.canSubstitute ? request.scratch : "/tmp";
  const folder = realPath(fs.mkdtempSync(path.join(parent, "fence-")));
  try {
    const withheld = Object.fromEntries(withheldFrom(given.env, request).map((name) => [name, undefined]));
    const kept = { ...given.env, ...withheld };
    const { fence, env } = buildFence(request, { ...given, env: kept }, folder, CONFINER);
    const wrapped = CONFINER.wrap(fence, given.command, realPath(given.cwd), { ...kept, ...env });
    const result = await runProcess({ ...given, ...wrapped, isConfined: true });
    if (result.exitCode === 1 && /^bwrap: (?!execvp).*$/.test(result.lastOutput))
      throw new NoFence(
        `The fence could not be built: ${result.lastOutput}`,
        "Check the paths under `sandbox` in foldloop.yaml.",
      );
    return {
      ...result,
      exitCode: result.exitCode === KILLED ? undefined : result.exitCode,
      denial: (what, output = result.lastOutput) => findDenial(fence, output, what),
    };
  } finally {
    bestEffort(() => remove(folder));
  }
}
