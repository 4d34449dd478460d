// Expands package.json scripts into the commands that they finally run.

import path from "node:path";
import picomatch from "picomatch";
import { parse } from "shell-quote";
import { entriesOf, keysOf, readData, stringsOf, valueAt } from "./manifest.ts";
import { foldersWith, inFolder, type ProjectFiles } from "./project-files.ts";
import type { Words } from "./tools.ts";

export interface Package {
  /** From the folder of the outermost package. */
  dir: string;
  manifest: unknown;
  scripts: ReadonlyMap<string, string>;
  dependencies: ReadonlySet<string>;
  /** The packages below it: its workspaces, or all of them where it declares none. */
  members: Package[];
  isWorkspace: boolean;
}

function readOne(files: ProjectFiles, dir: string, notes: string[]): Package | undefined {
  const manifest = readData(files, inFolder(dir, "package.json"), notes);
  if (manifest === undefined) return undefined;
  const scripts = new Map<string, string>();
  for (const [name, line] of entriesOf(valueAt(manifest, "scripts")))
    if (typeof line === "string" && line.trim()) scripts.set(name, line.trim());
  const lists = ["dependencies", "devDependencies", "optionalDependencies"];
  const dependencies = new Set(lists.flatMap((key) => keysOf(valueAt(manifest, key))));
  return { dir, manifest, scripts, dependencies, members: [], isWorkspace: false };
}

export function readPackage(files: ProjectFiles, notes: string[]): Package | undefined {
  const root = readOne(files, ".", notes);
  if (!root) return undefined;
  const globs = [
    valueAt(root.manifest, "workspaces"),
    valueAt(root.manifest, "workspaces.packages"),
    valueAt(readData(files, "pnpm-workspace.yaml", notes), "packages"),
  ]
    .flatMap(stringsOf)
    .map((glob) => glob.replace(/^(!?)\.\//, "$1").replace(/\/$/, ""))
    .filter((glob) => /[^!]/.test(glob));
  const ignore = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const wanted = globs.filter((glob) => !glob.startsWith("!"));
  const isWorkspace = wanted.length > 0;
  const isMember = picomatch(isWorkspace ? wanted : "**", { ignore: [...ignore, "**/node_modules/**"] });
  const members = foldersWith(files, ["package.json"])
    .filter((dir) => dir !== "." && isMember(dir))
    .flatMap((dir) => readOne(files, dir, isWorkspace ? notes : []) ?? []);
  return { ...root, members, isWorkspace };
}

/** The simple commands of a shell line, and the operators between them. */
export function splitLine(line: string): { commands: Words[]; operators: string[] } {
  const commands: string[][] = [[]];
  const operators: string[] = [];
  try {
    for (const token of parse(line, (name) => `$${name}`)) {
      if (typeof token === "string") commands.at(-1)?.push(token);
      else if ("pattern" in token) commands.at(-1)?.push(token.pattern);
      else {
        operators.push("op" in token ? token.op : "#");
        commands.push([]);
      }
    }
  } catch {
    // The line cannot be parsed, but its words can still show a hazard.
    return { commands: [line.split(/\s+/)], operators: ["?"] };
  }
  return { commands: commands.filter((words) => words.length > 0), operators };
}

const MANAGER = /^(npm|pnpm|yarn|bun)$/;
const TO_MEMBERS = /^(-r|--recursive|-F|--filter|-ws|-w|--workspaces?|workspaces?|--prefix|-C|--dir|--cwd)(=|$)/;

export function runsOtherPackages(words: Words): boolean {
  if (words.some((word) => /^(turbo|nx|lerna)$/.test(word))) return true;
  const own = words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
  return own.some((word) => MANAGER.test(word)) && own.some((word) => TO_MEMBERS.test(word));
}

export interface ScriptCall {
  script: string;
  args: Words;
}

/** The scripts of its own package that a command runs. */
export function callsOf(words: Words, { scripts }: Package): ScriptCall[] {
  if (runsOtherPackages(words)) return [];
  if (words.some((word) => /^(run-[sp]|npm-run-all2?|concurrently)$/.test(word))) {
    return words.slice(1).flatMap((word) => {
      const [name = "", ...args] = word.split(" ").filter((part) => part !== "--");
      // To these runners a colon is what a slash is to a glob.
      const glob = name.replace(/^(npm|pnpm|yarn|bun):/, "").replaceAll(":", "/");
      const matches = (script: string): boolean => glob !== "" && picomatch.isMatch(script.replaceAll(":", "/"), glob);
      return [...scripts.keys()].filter(matches).map((script) => ({ script, args }));
    });
  }
  const start = words.findIndex(
    (word, index) => MANAGER.test(word) || (words[index + 1] === "--run" && word === "node"),
  );
  if (start < 0 || (words[start] === "bun" && words[start + 1] === "test")) return [];
  const rest = words.slice(start + 1);
  const index = rest.findIndex((word) => !/^(-.*|run|run-script)$/.test(word));
  const script = rest[index] === "t" ? "test" : (rest[index] ?? "");
  const args = rest.slice(index + 1).filter((word) => word !== "--");
  return scripts.has(script) ? [{ script, args }] : [];
}

export function hooksOf(script: string, { scripts }: Package): { before: string[]; after: string[] } {
  const present = (name: string): string[] => (scripts.has(name) ? [name] : []);
  return { before: present(`pre${script}`), after: present(`post${script}`) };
}

/** Every command that a script runs in the end, through other scripts, hooks and workspaces. */
function commandsOfScript({ script, args }: ScriptCall, owner: Package, seen: readonly string[] = []): Words[] {
  const key = `${owner.dir} ${script}`;
  if (seen.includes(key)) return [];
  const { before, after } = hooksOf(script, owner);
  return [...before, script, ...after].flatMap((name) =>
    commandsOf(owner.scripts.get(name) ?? "", owner, name === script ? args : [], [...seen, key]),
  );
}

export function commandsOf(line: string, owner?: Package, args: Words = [], seen: readonly string[] = []): Words[] {
  const { commands } = splitLine(line);
  let here = owner;
  return commands.flatMap((written, index): Words[] => {
    const words = index === commands.length - 1 ? [...written, ...args] : written;
    if (words[0] === "cd") {
      const dir = path.posix.join(here?.dir ?? ".", words[1] ?? "", ".");
      here = [owner, ...(owner?.members ?? [])].find((other) => other?.dir === dir);
      return [words];
    }
    const current = here;
    // `sh -c "..."` and `concurrently "..."` take whole lines as words.
    const quoted = /^(sh|bash|concurrently|cross-env-shell)$/.test(words[0] ?? "")
      ? words.filter((word) => word.includes(" ")).flatMap((inner) => commandsOf(inner, current, [], seen))
      : [];
    if (!current) return [words, ...quoted];
    if (runsOtherPackages(words)) return [words, ...commandsOfMembers(words, current, seen)];
    const calls = callsOf(words, current);
    if (calls.length === 0) return [words, ...quoted];
    const variables = words.filter((word) => /^\w+=/.test(word));
    const called = calls.flatMap((call) => commandsOfScript(call, current, seen));
    return [...called.map((inner) => (inner[0] === "echo" ? inner : [...variables, ...inner])), ...quoted];
  });
}

/** Filters are ignored, since counting a package too many can only make detection more careful. */
function commandsOfMembers(words: Words, owner: Package, seen: readonly string[]): Words[] {
  const names = new Set(words.flatMap((word) => word.split(/[=,]/)));
  const args = words.includes("--") ? words.slice(words.indexOf("--") + 1) : [];
  return owner.members.flatMap((member) =>
    [...names]
      .filter((name) => member.scripts.has(name))
      .flatMap((script) => commandsOfScript({ script, args }, member, seen)),
  );
}
