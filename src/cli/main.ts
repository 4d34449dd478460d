import { CommanderError } from "commander";
import { EXIT } from "../system/errors.ts";
import { finish } from "./finish.ts";
import { program } from "./program.ts";

finish(async () => {
  try {
    await program().parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? EXIT.fine : EXIT.wrong;
  }
});
