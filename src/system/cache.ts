// What is kept only to save time. If it is missing, damaged or cannot be written, the result is the same.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { errorCode } from "./errors.ts";
import { crypto } from "./libraries.ts";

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

const SUM_LENGTH = 40;

/** With the file's name, so that one file of the cache cannot stand in for another. */
function checksum(file: string, content: string | Buffer): string {
  return crypto().createHash("sha1").update(path.basename(file)).update(content).digest("hex");
}

export function keepBytes(file: string, content: string | Buffer): void {
  const temporary = `${file}.${process.pid}`;
  atNoRisk(() => {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(temporary, checksum(file, content), { mode: 0o600 });
    fs.appendFileSync(temporary, content);
    if (fs.lstatSync(file, { throwIfNoEntry: false })?.isDirectory()) fs.rmSync(file, { recursive: true });
    fs.renameSync(temporary, file);
  });
}

/** What `keepBytes` wrote, if it is still whole. */
export function recallBytes(file: string): Buffer | undefined {
  const bytes = atNoRisk(() => (fs.statSync(file).isFile() ? fs.readFileSync(file) : undefined));
  const content = bytes?.subarray(SUM_LENGTH);
  return content && bytes?.toString("latin1", 0, SUM_LENGTH) === checksum(file, content) ? content : undefined;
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
  const bytes = recallBytes(file);
  const kept = bytes && atNoRisk(() => JSON.parse(bytes.toString()));
  return kept?.build === thisBuild() && kept.key === key ? kept.value : undefined;
}
