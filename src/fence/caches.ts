// Fenced jobs have package caches of their own. The person's hold code that later runs outside the fence.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { bestEffort } from "../system/cache.ts";
import { listFolder, readText } from "../system/files.ts";
import type { Environment } from "../system/process.ts";
import { withSecretsEmptied } from "./private-files.ts";

/** By variable: the cache's folder. Most other tools follow XDG_CACHE_HOME. */
const CACHES = {
  XDG_CACHE_HOME: "other",
  npm_config_cache: "other/npm",
  pnpm_config_store_dir: "other/pnpm-store",
  COREPACK_HOME: "other/corepack",
  YARN_GLOBAL_FOLDER: "other/yarn",
  BUN_INSTALL_CACHE_DIR: "other/bun",
  PIP_CACHE_DIR: "other/pip",
  UV_CACHE_DIR: "other/uv",
  GOCACHE: "other/go-build",
  GOPATH: "other/go",
  GOMODCACHE: "other/go/pkg/mod",
  CARGO_HOME: "cargo",
};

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

/** cargo keeps its settings among its caches, so the person's are copied in. */
function copyCargoSettings(folder: string): void {
  const theirs = process.env.CARGO_HOME ?? path.join(os.homedir(), ".cargo");
  const text = bestEffort(() => readText(path.join(theirs, "config.toml")) ?? readText(path.join(theirs, "config")));
  if (text === undefined) return;
  // A rename follows no link that an earlier job may have left under that name.
  const next = path.join(folder, `config-${process.pid}.toml`);
  fs.writeFileSync(next, withSecretsEmptied(text));
  bestEffort(() => fs.renameSync(next, path.join(folder, "cargo", "config.toml")));
}

/** Makes the caches below `folder`. It gives the folders to allow, and the variables that lead tools there. */
export function openCaches(folder: string, cwd: string, setup = ""): { write: string[]; env: Environment } {
  const write = ["other", "cargo"].map((name) => path.join(folder, name));
  for (const cache of write) fs.mkdirSync(cache, { recursive: true, mode: 0o700 });
  copyCargoSettings(folder);
  const env: Environment = Object.fromEntries(
    Object.entries(CACHES).map(([name, place]) => [name, path.join(folder, place)]),
  );
  // pnpm before 11 reads this name, and npm warns of it. With no store named, pnpm would make one in the worktree.
  const usesPnpm = /\bpnpm\b/.test(setup) || listFolder(cwd).some((name) => name.startsWith("pnpm-"));
  if (usesPnpm) env.npm_config_store_dir = env.pnpm_config_store_dir;
  return { write, env: { ...env, NPM_CONFIG_CACHE: undefined, ...downloads(folder, setup) } };
}
