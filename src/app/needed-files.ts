// What a fenced browser needs to read. Any of it may lie in the person's checkout, which the fence hides.

import fs from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import path from "node:path";
import { bestEffort } from "../system/cache.ts";
import { readText } from "../system/files.ts";
import { realPath } from "../system/paths.ts";

/** Where the Playwright that came with foldloop is installed. */
export function playwrightFolder(): string {
  return path.dirname(createRequire(import.meta.url).resolve("playwright/package.json"));
}

/** A package finds its dependencies through links and folders all over the outermost `node_modules`. */
const installOf = (file: string): string | undefined => /^.*?\/node_modules(?=\/)/.exec(file)?.[0];

/** Playwright and the browser. A browser that was unpacked somewhere has its resources beside it. */
export function browserFiles(browser: string): string[] {
  const program = realPath(browser);
  const isUnpacked = fs.existsSync(path.join(path.dirname(program), "icudtl.dat"));
  return [playwrightFolder(), isUnpacked ? path.dirname(program) : program].map((file) => installOf(file) ?? file);
}

const SPECIFIER = /\b(?:from|import|require)\s*\(?\s*["']([^"'\n]+)["']/g;

function inFoldersAbove(file: string, name: string): string[] {
  const folder = path.dirname(file);
  return folder === file ? [] : [path.join(folder, name), ...inFoldersAbove(folder, name)];
}

/** A script, the modules that it names and theirs in turn, and what Node reads to load them. */
export function importedBy(script: string): string[] {
  const modules = new Set([script]);
  const support: string[] = [];
  for (const file of modules) {
    support.push(...inFoldersAbove(file, "package.json"));
    for (const [, name = ""] of (bestEffort(() => readText(file)) ?? "").matchAll(SPECIFIER)) {
      if (isBuiltin(name)) continue;
      if (!/^[./#]/.test(name)) support.push(...inFoldersAbove(file, "node_modules"));
      const found = bestEffort(() => createRequire(file).resolve(name));
      if (found && !installOf(found)) modules.add(found);
    }
  }
  return [...new Set([...modules, ...support])];
}
