// Finds tests that fail in the worktree because it lacks a file that git ignores. In the user's checkout they may pass.
import fs from "node:fs";
import path from "node:path";
import { listed } from "../diff/change.ts";
import { git } from "../system/git.ts";
import type { Repository } from "../system/repository.ts";
import { labelsOf } from "./failures.ts";
import type { Failure, Reading } from "./reading.ts";

const NO_FILE =
  /(?:Cannot find module|Could not resolve|Failed to resolve import|ENOENT: [^'\n]*|No such file or directory:) ['"]([^'"\n]+)['"]/;
const NO_PYTHON_MODULE = /No module named '([\w.]+)'/;
const ENDINGS = ["", ".js", ".ts", ".json", ".py"];

/** The paths, from the project's root, at which a failure's missing file may be. */
function placesOf({ detail, file = "" }: Failure): string[] {
  const name = NO_FILE.exec(detail)?.[1] ?? NO_PYTHON_MODULE.exec(detail)?.[1]?.replaceAll(".", "/");
  if (name === undefined || path.isAbsolute(name)) return [];
  return [".", "src", path.dirname(file)]
    .flatMap((folder) => ENDINGS.map((ending) => path.join(folder, name + ending)))
    .filter((place) => !/^\.\.|node_modules/.test(place));
}

/** Gives a reservation for such tests, since a change can break what they check and no run will show it. */
export async function describeMissingIgnored({ root }: Repository, { failures }: Reading): Promise<string | undefined> {
  const present = failures.flatMap((failure) =>
    placesOf(failure)
      .filter((place) => fs.existsSync(path.join(root, place)))
      .map((place) => ({ failure, place })),
  );
  const ignored = new Set<string>();
  for (const place of [...new Set(present.map(({ place }) => place))].slice(0, 50)) {
    const args = ["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "--", `:(literal)${place}`];
    if (await git(root, args)) ignored.add(place);
  }
  if (ignored.size === 0) return undefined;
  const affected = [...new Set(present.filter(({ place }) => ignored.has(place)).map(({ failure }) => failure))];
  return (
    `${labelsOf(affected)} cannot run without ${listed([...ignored])}, which git ignores and only your checkout has. ` +
    "In foldloop.yaml, have `setup` or a rung build that, or name it in `copy`"
  );
}
