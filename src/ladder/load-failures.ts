// Reads from a run which test files did not load, and which packages they could not find.

import { listed } from "../diff/change.ts";
import { oneLine } from "../system/text.ts";
import type { Failure, Reading } from "./reading.ts";

export interface MissingImport {
  language: "node" | "python" | "go" | "rust";
  /** As it was imported: `kit/sub`, `kit.sub`. */
  name: string;
  /** The test file, where the tool says. */
  file: string | undefined;
  /** The file that has the import, where the tool says. */
  importer: string | undefined;
  /** `absent`: none of the package is there. `declared`: the tool knows of it from a manifest, and cannot get it. */
  sign: "absent" | "declared" | "unresolved";
  /** The file loaded, and one of its tests asked for the package. */
  inTest: boolean;
}

const SIGNS: [MissingImport["language"], MissingImport["sign"], RegExp][] = [
  ["node", "absent", /Cannot find package ['"]([^'"\n]+)['"]/],
  ["node", "unresolved", /(?:Cannot find module|Cannot find dependency|Could not resolve) ['"]([^'"\n]+)['"]/],
  ["node", "unresolved", /Failed to resolve (?:import|entry for package) "([^"\n]+)"/],
  ["node", "unresolved", /Failed to load url (\S+) /],
  ["node", "unresolved", /(?:Preset|Test environment|Module) (\S+) (?:not found|cannot be found|in the \w+ option)/],
  ["python", "unresolved", /(?:ModuleNotFoundError|ImportError): No module named '([\w.]+)'/],
  ["go", "unresolved", /(?:no required module provides|cannot find) package "?([\w.~/-]+\w)/],
  ["go", "declared", /missing go\.sum entry for module providing package ([\w.~/-]+)/],
  [
    "go",
    "declared",
    /: ([\w.~/-]+)@v\S+?:? (?:replacement directory |module lookup disabled|Get "|reading |\(replaced by)/,
  ],
  ["rust", "declared", /(?:failed to get|no matching package named|failed to download|for dependency) `([\w-]+)/],
];

const IMPORTER = /imported from ['"]?(\S+?)['"]?$|' from '([^'\n]+)'|Require stack:\s+- (.+)$|" from "([^"\n]+)"/m;

/** The package that a Node import names; undefined for a file of the project's own or a private alias. */
export function packageOf(name: string): string | undefined {
  return /^(?:@[\w.-]+\/)?[A-Za-z\d][\w.-]*(?=\/|$)/.exec(name)?.[0];
}

function missingImportIn(text: string, file: string | undefined, inTest: boolean): MissingImport[] {
  for (const [language, sign, pattern] of SIGNS) {
    const said = pattern.exec(text)?.[1];
    if (said === undefined) continue;
    // Where a package is there and its entry point is not, Node gives the path.
    const inside = language === "node" && said.includes("node_modules/");
    const name = inside ? (said.split("node_modules/").at(-1) ?? "") : said;
    // In this error any other path is a file of the project's, although the worktree's folder has been stripped from
    // it.
    const isFile = !inside && text.includes(`[ERR_MODULE_NOT_FOUND]: Cannot find module '${said}'`);
    if (language === "node" && (isFile || !packageOf(name))) return [];
    const importer = IMPORTER.exec(text)?.slice(1).find(Boolean);
    return [{ language, name, file: file ?? importer, importer, sign: inside ? "unresolved" : sign, inTest }];
  }
  return [];
}

/** The imports that a run could not resolve. Some may be the project's own modules, which only its files can show. */
export function missingImports({ failures, exitCode, lastOutput }: Reading): MissingImport[] {
  // A runner that lacks a plugin, or one that no reader knows, reports no file.
  if (failures.length === 0) return exitCode === 0 ? [] : missingImportIn(lastOutput, undefined, false);
  const imports = failures
    .filter(({ kind }) => kind !== "diagnostic")
    .flatMap(({ kind, detail, file, place }) => missingImportIn(detail, file ?? (place || undefined), kind === "test"));
  return [...new Map(imports.map((missing) => [`${missing.name}\0${missing.file}`, missing])).values()];
}

function reasonOf({ detail }: Failure): string {
  const lines = detail.split("\n").map((line) => line.replace(/^E {3}/, "").trim());
  const reason = lines.find((line) =>
    /^(?:Exception during run: )?\w*Error\b[^:]*: |^Cannot find |\.go:\d+/.test(line),
  );
  return reason === undefined ? "" : ` (${oneLine(reason, 160)})`;
}

const MAX_NAMED = 50;

/** A sentence for the test files that do not load, since a change can break what they test and no run will show it. */
export function describeUnloaded({ failures }: Reading): string | undefined {
  const files = new Map<string, Failure>();
  for (const failure of failures.filter(({ kind }) => kind === "load")) {
    const file = failure.file ?? (failure.place || "a test file");
    if (!files.has(file)) files.set(file, failure);
  }
  if (files.size === 0) return undefined;
  const names = [...files].map(([file, failure], index) => file + (index < 3 ? reasonOf(failure) : ""));
  const count = files.size === 1 ? "1 file cannot load, so its" : `${files.size} files cannot load, so their`;
  return `${count} tests are not watching: ${listed(names, MAX_NAMED)}`;
}
