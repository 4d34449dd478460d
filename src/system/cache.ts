// What is kept only to save time. If it is missing, damaged or cannot be written, the result is the same.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { errorCode } from "./trouble.ts";

/** For every repository. */
export function cacheHome(): string {
  return path.resolve(process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache"), "foldloop");
}

export function atNoRisk<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch (error) {
    if (error instanceof SyntaxError || errorCode(error) !== undefined) return undefined;
    throw error;
  }
}

export function keepBytes(file: string, content: string | Buffer, flush = false): void {
  atNoRisk(() => {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(`${file}.${process.pid}`, content, { mode: 0o600, flush });
    fs.renameSync(`${file}.${process.pid}`, file);
  });
}

/** Another build of foldloop may read the same file another way. */
let build: string | undefined;
function thisBuild(): string {
  if (build === undefined) {
    const stats = fs.statSync(new URL(import.meta.url), { throwIfNoEntry: false });
    build = `${stats?.ino} ${stats?.ctimeMs}`;
  }
  return build;
}

export function keep(file: string, key: string, value: unknown): void {
  keepBytes(file, JSON.stringify({ build: thisBuild(), key, value }));
}

/** What this build has kept there under this key. */
export function recall<T>(file: string, key: string): T | undefined {
  const kept = atNoRisk(() => JSON.parse(fs.readFileSync(file).toString()));
  return kept?.build === thisBuild() && kept.key === key ? kept.value : undefined;
}
