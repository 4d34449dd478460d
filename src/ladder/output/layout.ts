import { readFileSync } from "node:fs";
import path from "node:path";
import { globSync } from "tinyglobby";

/** What the readers need to know of the worktree. */
export interface WorkspaceLayout {
  /** The folder of a workspace package, from the root; empty for the project itself. */
  packageFolder(name: string): string | undefined;
  goFolder(name: string): string | undefined;
}

/** Task runners and Go name packages, not folders. The worktree is searched only if such a name turns up. */
export function layoutOf(root: string): WorkspaceLayout {
  let packages: Map<string, string> | undefined;
  let modules: Map<string, string> | undefined;
  const packageName = (text: string): unknown => JSON.parse(text).name;
  return {
    packageFolder(name) {
      if (name === "//" || name === nameIn(path.join(root, "package.json"), packageName)) return "";
      packages ??= foldersByName(root, "package.json", packageName);
      return packages.get(name);
    },
    goFolder(name) {
      if (name === "") return undefined;
      modules ??= foldersByName(root, "go.mod", (text) => /^module\s+"?([^\s"]+)/m.exec(text)?.[1]);
      const [module] = [...modules.keys()]
        .filter((known) => `${name}/`.startsWith(`${known}/`))
        .sort((a, b) => b.length - a.length);
      return module === undefined ? undefined : path.posix.join(modules.get(module) || ".", name.slice(module.length));
    },
  };
}

function foldersByName(root: string, manifest: string, read: (text: string) => unknown): Map<string, string> {
  const ignore = ["**/node_modules/**", "**/vendor/**", "**/target/**"];
  const files = globSync(`**/${manifest}`, { cwd: root, ignore, deep: 5, followSymbolicLinks: false });
  const folders = new Map<string, string>();
  // The shallowest wins: a deeper one of the same name is a build's copy or a fixture.
  for (const file of files.sort((a, b) => b.length - a.length)) {
    const name = nameIn(path.join(root, file), read);
    if (name !== undefined) folders.set(name, file.slice(0, -manifest.length).replace(/\/$/, ""));
  }
  return folders;
}

function nameIn(file: string, read: (text: string) => unknown): string | undefined {
  try {
    const name = read(readFileSync(file, "utf8"));
    return typeof name === "string" ? name : undefined;
  } catch {
    return undefined;
  }
}
