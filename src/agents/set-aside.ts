import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

interface SetAside {
  /** Tells the agent where the files are. It is empty if there were none. */
  note: string;
  restore(): void;
}

const isThere = (file: string): boolean => fs.lstatSync(file, { throwIfNoEntry: false }) !== undefined;

/** Renames a project's settings, so that an agent can read them but its CLI does not load them. */
export function setAside(cwd: string, names: readonly string[]): SetAside {
  const suffix = `.inert-${randomBytes(4).toString("hex")}`;
  const moved = names.filter((name) => isThere(path.join(cwd, name)));
  const files = moved.map((name) => path.join(cwd, name));
  for (const file of files) fs.renameSync(file, file + suffix);
  const places = moved.map((name) => `${name} is at ${name}${suffix}`).join(", and ");
  return {
    note: places && `\n\nFor this run only, ${places}. That is no part of the work.`,
    restore(): void {
      // What an agent put in a file's place stays, so that the caller sees the change.
      for (const file of files) if (isThere(file + suffix) && !isThere(file)) fs.renameSync(file + suffix, file);
    },
  };
}
