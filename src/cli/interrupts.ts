import os from "node:os";

export interface Interrupts {
  /** Stop at the next boundary. */
  stopping: AbortSignal;
  /** Stop at once, ending the running job. */
  now: AbortSignal;
  /** The shell's code for the signal that ended it at once, if one did. */
  exitCode(): number | undefined;
}

/** `npx` passes on a Ctrl-C that the terminal has already delivered. */
const ECHO_MS = 100;

/** With `onFirst`, the first Ctrl-C only asks for a stop. Any other signal, or a second Ctrl-C, stops at once. */
export function catchInterrupts(onFirst?: () => void): Interrupts {
  const stopping = new AbortController();
  const now = new AbortController();
  const isDetached = !process.stdout.isTTY && !process.stderr.isTTY;
  let firstAt: number | undefined;
  let exitCode: number | undefined;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => {
      // Node undoes nohup, so a loop that was detached from its terminal ignores the hang-up itself.
      if (signal === "SIGHUP" && isDetached) return;
      const isGentle =
        signal === "SIGINT" && onFirst && (firstAt === undefined || performance.now() - firstAt < ECHO_MS);
      if (!isGentle) {
        exitCode ??= 128 + os.constants.signals[signal];
        now.abort();
      } else if (firstAt === undefined) {
        firstAt = performance.now();
        onFirst();
      }
      stopping.abort();
    });
  }
  return { stopping: stopping.signal, now: now.signal, exitCode: () => exitCode };
}
