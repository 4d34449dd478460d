import { CommanderError } from "commander";
import { asTrouble, EXIT, errorCode } from "../system/trouble.ts";
import { printTrouble } from "./print.ts";
import { program } from "./program.ts";

// `foldloop status | head` closes the pipe early, and a closed terminal must not end the loop in the middle of a write.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (errorCode(error) !== "EPIPE" && errorCode(error) !== "EIO" && errorCode(error) !== "ENOSPC") throw error;
  });
}

function fail(error: unknown): void {
  const trouble = asTrouble(error);
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.fine : EXIT.wrong;
  } else if (trouble) {
    printTrouble(trouble);
    process.exitCode = trouble.exitCode;
  } else {
    // Not Node's own exit code 1, which here means that a gate said no.
    console.error("foldloop met a bug. Nothing is lost, and the next run goes on from here.\n", error);
    process.exit(EXIT.wrong);
  }
}

program().parseAsync().catch(fail);
