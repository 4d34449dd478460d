// Deletes each removable feature in a temporary copy, and checks that what is left type-checks, builds and starts.
// The import check is not enough, since a feature declares its settings and stored fields by module augmentation.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const removable = JSON.parse(fs.readFileSync(new URL("removable.json", import.meta.url), "utf8"));

/** Deletes the import from a folder, and the one line that starts with the imported name. */
function unwire(file, folder) {
  const text = fs.readFileSync(file, "utf8");
  const [line, name] = new RegExp(`^import { (\\w+) } from "[./]+${folder}/.*\n`, "m").exec(text);
  fs.writeFileSync(file, text.replace(line, "").replace(new RegExp(`^ +${name}\\b.*\n`, "m"), ""));
}

for (const [folder, commands] of Object.entries(removable)) {
  const copy = fs.mkdtempSync(path.join(os.tmpdir(), "foldloop-removal-"));
  const inCopy = (...names) => path.join(copy, ...names);
  const run = (program, ...args) => execFileSync(program, args, { cwd: copy, stdio: "inherit" });
  try {
    for (const name of ["src", "scripts", "package.json", "tsconfig.json"])
      fs.cpSync(path.join(root, name), inCopy(name), { recursive: true });
    fs.symlinkSync(path.join(root, "node_modules"), inCopy("node_modules"));
    for (const gone of [folder, commands]) fs.rmSync(inCopy("src", gone), { recursive: true });
    unwire(inCopy("src/cli/wiring.ts"), folder);
    unwire(inCopy("src/cli/program.ts"), path.basename(commands));
    run("npm", "run", "-s", "typecheck");
    run("npm", "run", "-s", "build");
    execFileSync(process.execPath, [inCopy("dist/foldloop.cjs"), "--help"], {
      env: { ...process.env, XDG_CACHE_HOME: inCopy("cache") },
    });
    console.log(`foldloop builds without src/${folder}.`);
  } finally {
    fs.rmSync(copy, { recursive: true, force: true });
  }
}
