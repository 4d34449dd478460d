// Installs the dependencies on a fresh clone, so that `npm start`, `npm test` and `npm pack` need no step before them.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";

const root = new URL("..", import.meta.url);
if (!existsSync(new URL("node_modules/esbuild/package.json", root))) {
  // Under `npm install -g` from a git URL, this npm would inherit the flags of that one.
  const flags = [
    "--include=dev",
    "--ignore-scripts",
    "--global=false",
    "--location=project",
    "--prefix=.",
    "--dry-run=false",
  ];
  execFileSync("npm", ["ci", "--no-audit", "--no-fund", ...flags], { cwd: root, stdio: ["ignore", 2, 2] });
}
