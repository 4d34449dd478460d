import os from "node:os";
import path from "node:path";

/** Where all that is disposable goes, for every repository. */
export function cacheHome(): string {
  return path.resolve(process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache"), "foldloop");
}
