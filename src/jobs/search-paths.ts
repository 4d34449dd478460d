// A variable that names a place in the person's checkout would make a job load their code, and not the commit's.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { globSync } from "tinyglobby";
import { atNoRisk } from "../system/cache.ts";
import { listFolder, readText, writeAtomic } from "../system/files.ts";
import type { Environment } from "../system/process.ts";
import type { Repository } from "../system/repository.ts";
import { isWithin, realPath, slotsDir } from "./pool-place.ts";

/** They hold logins and caches, which stay where they are even if that is in the checkout. */
const STAYS = /^(HOME|TMPDIR|SHELL|XDG_\w+|(FOLDLOOP|CLAUDE|CODEX|GEMINI|OPENCODE|GIT)_\w+|(CARGO|RUSTUP)_HOME)$/;
/** Code is loaded from what these name. Any other variable may name the person's data, such as a key. */
const LOADS_CODE = /PATH$|LIB$|^(VIRTUAL_ENV|CONDA_PREFIX|UV_PROJECT\w*|GEM_HOME|NODE_OPTIONS|RUBYOPT|PERL5OPT)$/;
const IMPORTS_FROM = /^(NODE_PATH|PYTHONPATH|RUBYLIB|PERL5?LIB)$/;
const BUILD_OUTPUT = /(^|\/)(dist|build|out|target|lib|bin|gen|generated|\.next|\.nuxt|\.output|\.build)(\/|$)/;
const PACKAGES = /(^|\/)(node_modules|vendor|site-packages|\.[^/]+)(\/|$)/;

/** An absolute path within a value: on its own, in a list, after a flag, or in a `file:` address. */
const PATH_BEGINS = String.raw`(?<=^|[\s=:;,"']|://|(?:^|\s)-[ILr])`;

interface Move {
  root: string;
  worktree: string;
  /** The command installs packages, so it must never be led to the person's. */
  installs: boolean;
}

/** Makes each path into the checkout lead to the same place in the worktree. */
export function intoWorktree(
  given: Environment,
  repository: Repository,
  worktree: string,
  { installs = false } = {},
): Environment {
  const move = { root: repository.root, worktree, installs };
  const env = Object.fromEntries(
    Object.entries(given).map(([name, value = ""]) => [name, STAYS.test(name) ? value : moveValue(move, name, value)]),
  );
  // Python looks at PYTHONPATH before it looks at what is installed.
  const editable = editableFolders(env).flatMap((folder) => counterpart(repository, worktree, folder) ?? []);
  if (editable.length > 0) env.PYTHONPATH = [...new Set([env.PYTHONPATH || [], editable].flat())].join(":");
  if (env.GOWORK && path.isAbsolute(env.GOWORK) && !isWithin(worktree, env.GOWORK))
    env.GOWORK = moveGoWork(move, env.GOWORK);
  return env;
}

function moveValue(move: Move, name: string, value: string): string {
  if (!value.includes("/")) return value;
  const root = move.root.replace(/[^\w/]/g, "\\$&");
  const paths = new RegExp(String.raw`${PATH_BEGINS}(?:${root}|/(?!/))[^\s:;,"']*`, "g");
  // A whole entry may have spaces in it.
  const entries = value.split(":");
  if (!entries.every((entry) => entry === "" || !entry.includes(" ") || fs.existsSync(entry)) || value.includes("://"))
    return value.replace(paths, (found) => movePath(move, name, found));
  return entries
    .map((entry) =>
      path.isAbsolute(entry) ? movePath(move, name, entry) : entry.replace(paths, (one) => movePath(move, name, one)),
    )
    .join(":");
}

/** The path from the checkout's root, for a path that leads into it by its name or through a link. */
function inCheckout(root: string, file: string): string | undefined {
  const plain = path.resolve(file);
  const above = (one: string): string[] => (one === "/" ? [] : [...above(path.dirname(one)), one]);
  for (const folder of above(plain)) {
    const real = realPath(folder);
    if (isWithin(root, real)) return path.relative(root, path.join(real, path.relative(folder, plain)));
  }
  return undefined;
}

function movePath(move: Move, name: string, file: string): string {
  const { root, worktree } = move;
  // The checkout itself may be the package, and the worktree has the same name.
  if (IMPORTS_FROM.test(name) && realPath(file) === path.dirname(root)) return `${path.dirname(worktree)}:${file}`;
  const relative = inCheckout(root, file);
  if (relative === undefined || /^\.git(\/|$)/.test(relative)) return file;
  const ours = path.join(worktree, relative) + (file.endsWith("/") ? "/" : "");
  if (fs.existsSync(ours) || !fs.existsSync(file) || isTracked(root, relative)) return ours;
  return isNeededAsItIs(move, name, relative) ? file : ours;
}

function isTracked(root: string, relative: string): boolean {
  const args = ["-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--error-unmatch", "--", relative];
  return (
    spawnSync("git", args, { cwd: root, env: { PATH: process.env.PATH, HOME: process.env.HOME }, stdio: "ignore" })
      .status === 0
  );
}

/** For what only the checkout has: the person's data and their installed tools are used there, but not their builds. */
function isNeededAsItIs({ root, installs }: Move, name: string, relative: string): boolean {
  const full = path.join(root, relative);
  const isVenv = [full, path.dirname(full)].some((folder) => fs.existsSync(path.join(folder, "pyvenv.cfg")));
  if (isVenv) return !installs;
  const isPackages = PACKAGES.test(relative) && !/^\.(next|nuxt|output|build)\b/.test(relative);
  if (!isPackages && BUILD_OUTPUT.test(relative)) return false;
  if (!LOADS_CODE.test(name) || !fs.statSync(full).isDirectory()) return true;
  return isPackages && !(installs && relative.includes("node_modules")) && !linksToSource(root, full);
}

/** Package managers link a workspace's own packages and their programs in among the installed ones. */
function linksToSource(root: string, folder: string): boolean {
  return listFolder(folder).some((name) => {
    const real = realPath(path.join(folder, name));
    if (name.startsWith("@")) return linksToSource(root, path.join(folder, name));
    return isWithin(root, real) && !PACKAGES.test(path.relative(root, real));
  });
}

/** The same place in this worktree, for a place in the checkout or in another worktree. */
function counterpart(repository: Repository, worktree: string, folder: string): string | undefined {
  if (isWithin(worktree, folder)) return undefined;
  const slots = slotsDir(repository);
  // A `setup` that installs into the person's own environment leaves the path of the last worktree there.
  if (isWithin(slots, folder)) return path.join(worktree, ...path.relative(slots, folder).split("/").slice(3));
  const relative = inCheckout(repository.root, folder);
  if (relative === undefined) return folder === path.dirname(repository.root) ? path.dirname(worktree) : undefined;
  return relative.includes("site-packages") ? undefined : path.join(worktree, relative);
}

/** The source folders of editable installs, in the Python environments that the variables lead to. */
function editableFolders({ PATH = "", VIRTUAL_ENV, CONDA_PREFIX, HOME }: Environment): string[] {
  const onPath = PATH.split(":").filter((folder) => path.isAbsolute(folder) && fs.existsSync(`${folder}/python3`));
  const prefixes = [VIRTUAL_ENV, CONDA_PREFIX, onPath[0] && path.dirname(onPath[0]), HOME && `${HOME}/.local`];
  const versions = [...new Set(prefixes)].flatMap((prefix) =>
    (atNoRisk(() => listFolder(prefix ? `${prefix}/lib` : "")) ?? [])
      .filter((name) => name.startsWith("python"))
      .map((name) => `${prefix}/lib/${name}/site-packages`),
  );
  return versions
    .flatMap((cwd) => globSync(["*.pth", "__editable__*.py"], { cwd, absolute: true, deep: 1 }))
    .flatMap((file) => {
      const text = atNoRisk(() => readText(file)) ?? "";
      if (file.endsWith(".pth")) return text.split(/\r?\n/).filter((line) => line.startsWith("/"));
      // The finder that setuptools writes maps each package to its folder.
      const mapping = /^MAPPING\b.*$/m.exec(text)?.[0] ?? "";
      return [...mapping.matchAll(/'(\/[^']+)'/g)].map(([, folder = ""]) => path.dirname(folder));
    });
}

/** A go.work that the commit does not hold names the checkout's modules, so the job gets a copy that names ours. */
function moveGoWork({ root, worktree }: Move, file: string): string {
  const text = atNoRisk(() => readText(file));
  if (text === undefined) return file;
  const moved = text.replace(/(?<=^|[\s("])(\.\.?(?=[\s)"/]|$)|\/(?!\/))[^\s)"]*/gm, (found) => {
    const full = path.resolve(path.dirname(file), found);
    const relative = inCheckout(root, full);
    return relative === undefined ? full : path.join(worktree, relative);
  });
  const copy = path.join(worktree, "..", "..", "scratch", "go.work");
  writeAtomic(copy, moved);
  return copy;
}
