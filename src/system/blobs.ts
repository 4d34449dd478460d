import { git, gitFailure, tryGit } from "./git.ts";
import type { Repository } from "./repository.ts";

/** Reads many objects with one git call. An object that does not exist is undefined. */
export async function readBlobs({ root }: Repository, names: readonly string[]): Promise<(Buffer | undefined)[]> {
  if (names.length === 0) return [];
  const args = ["cat-file", "--batch"];
  const { exitCode, stdout, stderr } = await tryGit(root, args, { input: `${names.join("\n")}\n` });
  if (exitCode !== 0) throw gitFailure(args, stderr);
  let at = 0;
  return names.map(() => {
    const start = stdout.indexOf("\n", at) + 1;
    const size = /^\w+ \w+ (\d+)\n$/.exec(stdout.toString("latin1", at, start))?.[1];
    at = size === undefined ? start : start + Number(size) + 1;
    return size === undefined ? undefined : stdout.subarray(start, at - 1);
  });
}

/** Stores a text as it is, and gives the name of its object. */
export function writeBlob({ root }: Repository, text: string): Promise<string> {
  return git(root, ["hash-object", "-w", "--no-filters", "--stdin"], { input: text });
}
