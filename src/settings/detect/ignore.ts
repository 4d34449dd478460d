// What git ignores in the person's checkout.
import fs from "node:fs";
import path from "node:path";
import { readText } from "../../system/files.ts";
import { askGit } from "../../system/git.ts";

/** A folder's path must end in a slash. The path need not exist. */
export async function isIgnored(root: string, file: string): Promise<boolean> {
  // Ask about a file inside the folder, so that rules such as `/target/*` count too.
  const probe = file.endsWith("/") ? `${file}probe${file.endsWith("__pycache__/") ? ".pyc" : ""}` : file;
  const ask = (name: string): Promise<string | undefined> =>
    askGit(root, ["check-ignore", "-q", "--no-index", "--", name]);
  // Git does not look behind a symbolic link.
  return ((await ask(probe)) ?? (await ask(file.replace(/\/$/, "")))) !== undefined;
}

export async function holdsTrackedFiles(root: string, folder: string): Promise<boolean> {
  return Boolean(await askGit(root, ["ls-files", "--", `:(literal)${folder}`]));
}

/** A folder as git names it, with its slash; undefined where it is not inside the checkout. */
export function folderInCheckout(root: string, folder: string): string | undefined {
  const relative = path.relative(root, folder);
  return relative === "" || relative.split(path.sep)[0] === ".." ? undefined : `${relative}/`;
}

/** Appends the files that are not ignored yet, with the line endings that .gitignore has. Returns the new entries. */
export async function addToGitignore(root: string, files: readonly string[]): Promise<string[]> {
  const gitignore = path.join(root, ".gitignore");
  const text = readText(gitignore) ?? "";
  // An entry with ! is the person's choice to track it.
  const written = new Set(text.split("\n").map((line) => line.trim().replace(/^!?\/?|\/$/g, "")));
  const entries: string[] = [];
  for (const file of files) {
    const entry = file.replace(/[*?[\\]/g, "\\$&");
    if (!written.has(entry.replace(/\/$/, "")) && !(await isIgnored(root, file))) entries.push(`/${entry}`);
  }
  if (entries.length === 0) return [];
  const lines = [...(text === "" || text.endsWith("\n") ? [] : [""]), ...entries, ""];
  fs.appendFileSync(gitignore, lines.join(text.includes("\r\n") ? "\r\n" : "\n"));
  return entries;
}
