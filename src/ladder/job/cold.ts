import path from "node:path";
import { globSync } from "tinyglobby";
import { isInside } from "../../jobs/links.ts";
import { inWorktree, type Worktree } from "../../jobs/worktree.ts";
import { listFolder, remove } from "../../system/files.ts";
import { nulSeparated } from "../../system/git.ts";

/** `**\/dist` means the project's own, not that of every package that `setup` installed. */
const INSTALLED = ["**/node_modules/[^.]*/**", "**/node_modules/.pnpm/**", "**/site-packages/**"];

/** Removes what the globs match, but for tracked files and whatever a link leads to. */
export async function removeCold(worktree: Worktree, globs: readonly string[]): Promise<void> {
  const matches = globs.flatMap((glob) =>
    globSync(glob.replace(/\/$/, ""), {
      cwd: worktree.path,
      dot: true,
      onlyFiles: false,
      expandDirectories: false,
      followSymbolicLinks: false,
      ignore: ["**/.git", "**/.git/**", ...(/node_modules|site-packages/.test(glob) ? [] : INSTALLED)],
    }),
  );
  if (matches.length === 0) return;
  const tracked = new Set(nulSeparated(await inWorktree(worktree, ["ls-files", "-z"])));
  const holdsTracked = new Set([...tracked].flatMap(foldersAbove));
  const removeUntracked = (file: string): void => {
    // A tracked folder is a submodule, whose files are tracked there.
    if ([file, ...foldersAbove(file)].some((one) => tracked.has(one)) || !isInside(worktree.path, file)) return;
    if (!holdsTracked.has(file)) remove(path.join(worktree.path, file));
    else for (const name of listFolder(path.join(worktree.path, file))) removeUntracked(`${file}/${name}`);
  };
  for (const match of matches) removeUntracked(match.replace(/\/$/, ""));
}

function foldersAbove(file: string): string[] {
  const parts = file.split("/");
  return parts.slice(1).map((_, index) => parts.slice(0, index + 1).join("/"));
}
