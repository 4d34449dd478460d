// The commands that prompts and hooks run all day, in a bundle without the others. launch.ts has their exact words.
import { finish } from "./finish.ts";

finish(async () => {
  const [command, flag] = process.argv.slice(2);
  process.exitCode = await (command === "hook"
    ? (await import("./hook.ts")).sessionStop()
    : (await import("./status.ts")).default({ json: flag === "--json" }));
});
