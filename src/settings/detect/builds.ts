// A worktree starts with no build output, so checks that import some need a rung that makes it first.
import path from "node:path";
import { runScript } from "./managers.ts";
import { entriesOf, valueAt } from "./manifest.ts";
import { type DetectedCheck, inFolder, type ProjectFiles, runIn } from "./project-files.ts";
import { hazardIn, type NodeProject } from "./script-checks.ts";
import { commandsOf, type Package } from "./scripts.ts";

const TEST_FILE = /((^|\/)(tests?|__tests__|spec)\/.*|(^|[/._-])(test|spec))\.[cm]?[jt]sx?$/;
const MAX_TEST_FILES = 500;
const IMPORTED = /\b(?:from|import|require)\s*\(?\s*["']([^"'\n]+)["']/g;
const OUTPUT_FOLDER = /^(.*\/)?(dist|build|lib|out)(?=\/|$)/;

const nameOf = ({ manifest }: Package): string => String(valueAt(manifest, "name"));

function pathsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return (Array.isArray(value) ? value : entriesOf(value).map(([, inner]) => inner)).flatMap(pathsIn);
}

/** The packages whose build output a test or another package imports. */
function importedWhenBuilt(root: Package, files: ProjectFiles): Package[] {
  const packages = [root, ...(root.isWorkspace ? root.members : [])];
  const isMissing = (start: string): boolean => !files.paths.some((file) => file.startsWith(start));
  const tests = files.paths.filter((file) => TEST_FILE.test(file)).slice(0, MAX_TEST_FILES);
  const imports = tests.flatMap((file) =>
    [...(files.read(file) ?? "").matchAll(IMPORTED)].map(([, name = ""]) =>
      name.startsWith(".") ? `./${inFolder(path.posix.dirname(file), name).replace(/\/$/, "")}` : name,
    ),
  );
  const outputs = [
    ...new Set(imports.flatMap((name) => (name.startsWith("./") && OUTPUT_FOLDER.exec(name)?.[0]) || [])),
  ]
    .map((folder) => folder.slice(2))
    .filter(isMissing);
  return packages.filter((pack) => {
    if (outputs.some((folder) => path.posix.dirname(folder) === pack.dir)) return true;
    const name = nameOf(pack);
    const isUsed =
      packages.some(({ dependencies }) => dependencies.has(name)) ||
      imports.some((one) => one === `./${pack.dir}` || `${one}/`.startsWith(`${name}/`));
    const entries = ["main", "module", "types", "exports"].flatMap((key) => pathsIn(valueAt(pack.manifest, key)));
    // An entry may be a pattern, or lack its extension. `npm init` writes `index.js` whether or not there is one.
    const starts = entries.filter((entry) => entry !== "index.js").map((entry) => entry.replace(/\*.*|\.\w+$/, ""));
    return isUsed && starts.some((start) => isMissing(inFolder(pack.dir, start)));
  });
}

/** The packages and the workspaces that they depend on, each after its own dependencies. */
function inBuildOrder(wanted: readonly Package[], members: readonly Package[], seen = new Set<Package>()): Package[] {
  return wanted.flatMap((pack) => {
    if (seen.has(pack)) return [];
    seen.add(pack);
    const needs = members.filter((member) => pack.dependencies.has(nameOf(member)));
    return [...inBuildOrder(needs, members, seen), pack];
  });
}

export function buildsFor(checks: readonly DetectedCheck[], owner: NodeProject, files: ProjectFiles): DetectedCheck[] {
  const { pack: root, manager } = owner;
  const scriptOf = (pack: Package): string | undefined =>
    ["build", "compile"]
      .filter((name) => pack.scripts.has(name))
      .map((name) => runScript(manager, name))
      .find((line) => !hazardIn(line, pack));
  const tests = checks.filter(({ purpose }) => purpose === "test").flatMap(({ run }) => commandsOf(run, root));
  // A task runner builds what its own settings say that a task needs.
  const settings = ["turbo.json", "nx.json"].map(files.read).join();
  const isLeftToRunner = settings.includes("^build") && tests.flat().some((word) => /^(turbo|nx)$/.test(word));
  if (tests.length === 0 || isLeftToRunner || ![root, ...root.members].some(scriptOf)) return [];
  const wanted = importedWhenBuilt(root, files);
  const builders = wanted.length > 0 && scriptOf(root) ? [root] : inBuildOrder(wanted, root.members);
  const run = new Set(tests.map(String));
  return builders.flatMap((pack): DetectedCheck[] => {
    const line = scriptOf(pack);
    if (line === undefined || commandsOf(line, pack).every((words) => run.has(String(words)))) return [];
    return [{ purpose: "build", run: runIn(pack.dir, line), label: path.posix.basename(pack.dir) }];
  });
}
