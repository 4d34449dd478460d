import path from "node:path";

/** Stands for the worktree's path in every line that a reader sees. */
export const ROOT = "/@worktree";

/** A path that a tool printed while it was in `folder`, from the project's root. */
export function fromRoot(printed: string, folder: string): string {
  const file = printed.replace(/^file:\/\//, "").replaceAll("\\", "/");
  const inside = file === ROOT || file.startsWith(`${ROOT}/`);
  const relative = inside ? `.${file.slice(ROOT.length)}` : file.startsWith("/") ? file : `${folder || "."}/${file}`;
  return path.posix.normalize(relative).replace(/^\.\/?$|(?<=.)\/$/, "");
}

export function withoutRoot(text: string): string {
  if (!text.includes(ROOT)) return text;
  return text.replaceAll(`file://${ROOT}/`, "").replaceAll(`${ROOT}/`, "").replaceAll(ROOT, ".");
}
