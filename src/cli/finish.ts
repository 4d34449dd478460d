import { asExpectedError, EXIT, errorCode } from "../system/errors.ts";
import { printError } from "./print.ts";

/** Runs a command, and turns whatever it throws into words and an exit code. */
export function finish(command: () => Promise<unknown>): void {
  // `foldloop status | head` closes the pipe early, and a closed terminal must not end the loop in the middle of a write.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error) => {
      if (!["EPIPE", "EIO", "ENOSPC"].includes(errorCode(error) ?? "")) throw error;
    });
  }
  command().catch((error: unknown) => {
    const failure = asExpectedError(error);
    if (failure) {
      printError(failure);
      process.exitCode = failure.exitCode;
      return;
    }
    // Not Node's own exit code 1, which here means that a gate said no.
    console.error("foldloop met a bug. Nothing is lost, and the next run goes on from here.\n", error);
    process.exit(EXIT.wrong);
  });
}
