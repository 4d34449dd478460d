// `npm start`: installs, builds, and runs the loop on the repository that is given, or else the demo.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

function node(script, args = [], cwd = undefined) {
  const file = fileURLToPath(new URL(script, import.meta.url));
  const { status } = spawnSync(process.execPath, [file, ...args], { cwd, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

// Ctrl-C reaches the loop too, and it decides when to stop.
process.on("SIGINT", () => {});
const [given, ...flags] = process.argv.slice(2);
const repository = given && path.resolve(process.env.INIT_CWD ?? ".", given);
if (repository && !existsSync(repository)) {
  console.error(`${repository} does not exist. Usage: npm start -- [REPOSITORY [flags of foldloop run]]`);
  process.exit(2);
}
node("install.mjs");
node("build.mjs");
if (repository) {
  if (!existsSync(path.join(repository, "foldloop.yaml"))) node("../dist/foldloop.cjs", ["init"], repository);
  node("../dist/foldloop.cjs", ["run", ...flags], repository);
} else {
  node("../dist/foldloop.cjs", ["demo"]);
}
