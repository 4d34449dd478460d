// The entry of a small bundle for `status` and `hook stop`, which shell prompts and hooks run all day.
import { finish } from "./finish.ts";

finish(async () => {
  const [command, flag] = process.argv.slice(2);
  if (command === "hook") await (await import("./hook/stop.ts")).default();
  else await (await import("./status.ts")).default({ json: flag === "--json" });
});
