// Fenced jobs have package caches of their own. The person's hold code that later runs outside the fence.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { bestEffort } from "../system/cache.ts";
import { isFile, listFolder, readText } from "../system/files.ts";
import { isWithin, realPath } from "../system/paths.ts";
import type { Environment, ProcessRequest } from "../system/process.ts";
import { cargoHome, withSecretsEmptied } from "./private-files.ts";

/** By variable: the cache's folder. Most other tools follow XDG_CACHE_HOME. */
const CACHES = {
  XDG_CACHE_HOME: "other",
  npm_config_cache: "other/npm",
  pnpm_config_store_dir: "other/pnpm-store",
  // pnpm downloads the release of itself that a project pins into this, and links its global programs there.
  PNPM_HOME: "other/bin",
  COREPACK_HOME: "corepack",
  YARN_GLOBAL_FOLDER: "other/yarn",
  BUN_INSTALL_CACHE_DIR: "other/bun",
  PIP_CACHE_DIR: "other/pip",
  UV_CACHE_DIR: "other/uv",
  UV_TOOL_DIR: "other/uv-tools",
  UV_TOOL_BIN_DIR: "other/bin",
  UV_PYTHON_BIN_DIR: "other/bin",
  GOCACHE: "other/go-build",
  GOPATH: "go",
  GOMODCACHE: "go/pkg/mod",
  CARGO_HOME: "cargo",
};

/** Where pnpm, uv, `go install` and `cargo install` put programs. */
const PROGRAMS = ["other/bin", "go/bin", "cargo/bin"];
/** A process cannot replace these folders themselves, so foldloop can put files in them. */
const WRITABLE = ["other", "cargo", "corepack", "go/bin", "go/pkg"];

/** Programs that the person has downloaded are used where they are, unless `setup` asks for more. */
function downloads(folder: string, setup: string): Environment {
  const { env } = process;
  const home = os.homedir();
  const theirs = env.XDG_CACHE_HOME || path.join(home, process.platform === "darwin" ? "Library/Caches" : ".cache");
  const pythons = path.join(env.XDG_DATA_HOME || path.join(home, ".local/share"), "uv/python");
  const places: [variable: string, usual: string, installer: RegExp][] = [
    ["PLAYWRIGHT_BROWSERS_PATH", path.join(theirs, "ms-playwright"), /playwright install/],
    ["CYPRESS_CACHE_FOLDER", path.join(theirs, "Cypress"), /cypress install/],
    ["PUPPETEER_CACHE_DIR", path.join(home, ".cache/puppeteer"), /puppeteer browsers/],
    ["UV_PYTHON_INSTALL_DIR", pythons, /uv python install/],
  ];
  return Object.fromEntries(
    places.map(([variable, usual, installer]) => {
      const named = env[variable] ?? usual;
      const isUsable = named === "0" || (fs.existsSync(named) && !installer.test(setup));
      return [variable, isUsable ? named : path.join(folder, "other", variable.toLowerCase())];
    }),
  );
}

/** A rename follows no link that an earlier job may have left under that name. */
function put(folder: string, name: string, write: (file: string) => void): void {
  const next = path.join(folder, `next-${process.pid}`);
  bestEffort(() => {
    write(next);
    fs.renameSync(next, path.join(folder, name));
  });
}

const TOML_LIST = /^[^\n#={]+= *\[[\s\S]*?\][ \t]*(#.*)?$/gm;

/** cargo keeps its settings among its caches, so the person's are copied in, over any that an earlier job left. */
function copyCargoSettings(folder: string, cwd: string): void {
  const theirs = cargoHome();
  // cargo also reads `.cargo` in each folder above the project, and would join each list with its copy.
  const isAbove = path.basename(theirs) === ".cargo" && isWithin(realPath(path.dirname(theirs)), realPath(cwd));
  const text = bestEffort(() => readText(path.join(theirs, "config")) ?? readText(path.join(theirs, "config.toml")));
  const copy = withSecretsEmptied((isAbove ? text?.replace(TOML_LIST, "") : text) ?? "");
  put(folder, "cargo/config.toml", (file) => fs.writeFileSync(file, copy));
  bestEffort(() => fs.unlinkSync(path.join(folder, "cargo/config")));
}

/** Where a project pins no release of its package manager, Corepack would otherwise take the newest, not the person's. */
function copyCorepackChoices(folder: string): void {
  const { COREPACK_HOME, XDG_CACHE_HOME } = process.env;
  const theirs = COREPACK_HOME || path.join(XDG_CACHE_HOME || path.join(os.homedir(), ".cache"), "node/corepack");
  const text = bestEffort(() => readText(path.join(theirs, "lastKnownGood.json")));
  if (text) put(folder, "corepack/lastKnownGood.json", (file) => fs.writeFileSync(file, text));
}

/** Makefiles run `$(go env GOPATH)/bin/tool`. These are copies, since `go install` would write through a link. */
function copyGoPrograms(folder: string): void {
  const theirs = path.join(process.env.GOPATH?.split(":")[0] || path.join(os.homedir(), "go"), "bin");
  const changedAt = (file: string): number => bestEffort(() => fs.statSync(file).mtimeMs) ?? 0;
  for (const name of bestEffort(() => listFolder(theirs)) ?? []) {
    const program = path.join(theirs, name);
    if (isFile(program, "run") && changedAt(program) > changedAt(path.join(folder, "go/bin", name)))
      put(folder, `go/bin/${name}`, (file) => fs.copyFileSync(program, file, fs.constants.COPYFILE_FICLONE));
  }
}

/** Makes the caches below `folder`. It gives the folders to allow, and the variables that lead tools there. */
export function openCaches(
  folder: string,
  { cwd, env: given }: Pick<ProcessRequest, "cwd" | "env">,
  setup = "",
): { write: string[]; env: Environment } {
  const inFolder = (name: string): string => path.join(folder, name);
  const write = WRITABLE.map(inFolder);
  for (const cache of write) fs.mkdirSync(cache, { recursive: true, mode: 0o700 });
  const uses = (program: RegExp, manifest: RegExp): boolean =>
    program.test(setup) || listFolder(cwd).some((name) => manifest.test(name));
  copyCargoSettings(folder, cwd);
  copyCorepackChoices(folder);
  const env: Environment = {
    ...Object.fromEntries(Object.entries(CACHES).map(([name, place]) => [name, inFolder(place)])),
    ...downloads(folder, setup),
    NPM_CONFIG_CACHE: undefined,
    // These come last, so that nothing which a job installs takes the place of one of the person's programs.
    PATH: given.PATH && [given.PATH, ...PROGRAMS.map(inFolder)].join(":"),
  };
  // Go refuses to install a cross-compiled program when this is set, so it is only ever moved.
  if (given.GOBIN) env.GOBIN = inFolder("go/bin");
  if (uses(/\bgo /, /^go\.(mod|work)$/)) copyGoPrograms(folder);
  // No hard link can cross bubblewrap's mounts, and uv would warn of that at each install.
  if (process.platform === "linux") env.UV_LINK_MODE = given.UV_LINK_MODE ?? "copy";
  // pnpm before 11 reads this name, and npm warns of it. With no store named, pnpm would make one in the worktree.
  if (uses(/\bpnpm\b/, /^pnpm-/)) env.npm_config_store_dir = env.pnpm_config_store_dir;
  return { write, env };
}
