// The entry of a small bundle for `status` and `hook stop`, which shell prompts and hooks run all day.
import { finish } from "./finish.ts";

finish(async () => {
  const [command, flag] = process.argv.slice(2);
  process.exitCode = await (command === "hook"
    ? (await import("./hook/stop.ts")).default()
    : (await import("./status.ts")).default({ json: flag === "--json" }));
});
