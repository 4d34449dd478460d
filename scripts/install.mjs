// Installs the dependencies on a fresh clone, so that `npm start` and `npm test` need no step before them.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";

const root = new URL("..", import.meta.url);
if (!existsSync(new URL("node_modules/.package-lock.json", root))) {
  execFileSync("npm", ["ci", "--include=dev"], { cwd: root, stdio: ["ignore", 2, 2] });
}
