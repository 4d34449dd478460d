import { valueAt } from "./manifest.ts";
import type { ProjectFiles } from "./project-files.ts";
import type { Package } from "./scripts.ts";

export interface PackageManager {
  name: "npm" | "pnpm" | "yarn" | "bun";
  install: string;
  /** Runs a program that the project depends on. */
  exec: string;
  makes: string[];
  notes: string[];
}

export const LOCKFILES = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
} as const;
const SETTINGS = { pnpm: "pnpm-workspace.yaml", yarn: ".yarnrc.yml", bun: "bunfig.toml" } as const;
const NAMES = ["pnpm", "yarn", "bun", "npm"] as const;

export function findManager(files: ProjectFiles, { manifest, scripts }: Package): PackageManager {
  const exists = (file: string): boolean => files.read(file) !== undefined;
  const [declared, version = ""] = String(valueAt(manifest, "packageManager")).split("@");
  const name =
    NAMES.find((one) => one === declared) ??
    NAMES.find((one) => LOCKFILES[one].some(files.isCommitted)) ??
    NAMES.find((one) => LOCKFILES[one].some(exists)) ??
    NAMES.find((one) => one !== "npm" && exists(SETTINGS[one])) ??
    NAMES.find((one) => [...scripts.values()].some((line) => line.startsWith(`${one} `))) ??
    "npm";
  const locked = LOCKFILES[name].some(files.isCommitted);
  const usual = { name, makes: ["node_modules/"], notes: [] };
  if (name === "npm") return { ...usual, exec: "npx", install: locked ? "npm ci" : "npm install --no-package-lock" };
  if (name === "pnpm") {
    return { ...usual, exec: "pnpm exec", install: `pnpm install --${locked ? "frozen" : "no"}-lockfile` };
  }
  if (name === "bun") {
    return { ...usual, exec: "bunx", install: `bun install ${locked ? "--frozen-lockfile" : "--no-save"}` };
  }
  const isBerry =
    declared === "yarn" && version
      ? !version.startsWith("1.")
      : exists(".yarnrc.yml") || /^__metadata:/m.test(files.read("yarn.lock") ?? "");
  if (!isBerry) return { ...usual, exec: "yarn -s", install: `yarn install --${locked ? "frozen" : "no"}-lockfile` };
  const linksModules = /^nodeLinker:\s*["']?(node-modules|pnpm)/m.test(files.read(".yarnrc.yml") ?? "");
  return {
    name,
    exec: "yarn run",
    install: `yarn install --${locked ? "" : "no-"}immutable`,
    makes: linksModules ? usual.makes : [".pnp.cjs"].filter((file) => !files.isCommitted(file)),
    notes: locked ? [] : ["yarn.lock is not committed, and this Yarn runs no script without it. Commit it."],
  };
}

export function runScript({ name }: PackageManager, word: string): string {
  // `bun test` is Bun's own runner, not the script.
  return word === "test" && name !== "bun" ? `${name} test` : `${name} run ${word}`;
}
