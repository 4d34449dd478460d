import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { globSync } from "tinyglobby";
import type { Environment } from "../system/process.ts";
import { isObject, type JsonObject, parseObject } from "./json.ts";

export function inHome(env: Environment, name: string): string {
  return path.join(env.HOME ?? os.homedir(), name);
}

/**
 * The records that hold `word` in a CLI's own file of one session. A CLI that is cut off prints no totals, but has
 * kept them there. The format is the CLI's private one, so finding nothing is no error.
 */
export function sessionRecords(folder: string, glob: string, word: string): JsonObject[] {
  try {
    return globSync(glob, { cwd: folder, absolute: true })
      .flatMap((file) => fs.readFileSync(file, "utf8").split("\n"))
      .filter((line) => line.includes(word))
      .map(parseObject)
      .filter(isObject);
  } catch {
    return [];
  }
}
