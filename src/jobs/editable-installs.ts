// `pip install -e` leaves the path of the person's checkout in their Python environment, wherever that is.
import fs from "node:fs";
import path from "node:path";
import { bestEffort } from "../system/cache.ts";
import { listFolder, readText } from "../system/files.ts";
import type { Environment } from "../system/process.ts";

const within = (folder: string, names: RegExp): string[] =>
  (bestEffort(() => listFolder(folder)) ?? [])
    .filter((name) => names.test(name))
    .map((name) => path.join(folder, name));

/** The installation prefixes of each Python that the environment may run. */
function prefixesOf({ PATH = "", VIRTUAL_ENV, CONDA_PREFIX, HOME }: Environment): string[] {
  const bin = PATH.split(":").find((folder) => path.isAbsolute(folder) && fs.existsSync(`${folder}/python3`));
  const first = bin === undefined ? [] : [path.dirname(bin)];
  // pyenv chooses its version at each call, and a system's Python installs into /usr/local.
  const behind = bin?.endsWith("/shims") ? within(`${first}/versions`, /./) : ["/usr/local"];
  return [...new Set([VIRTUAL_ENV || [], CONDA_PREFIX || [], first, behind, HOME ? `${HOME}/.local` : []].flat())];
}

/** The source folders of the editable installs. */
export function editableFolders(env: Environment): string[] {
  return prefixesOf(env)
    .flatMap((prefix) => within(`${prefix}/lib`, /^python/))
    .flatMap((version) => [`${version}/site-packages`, `${version}/dist-packages`])
    .flatMap((packages) => within(packages, /\.pth$|^__editable__.*\.py$/))
    .flatMap((file) => {
      const text = bestEffort(() => readText(file)) ?? "";
      if (file.endsWith(".pth")) return text.split(/\r?\n/).filter((line) => line.startsWith("/"));
      // The finder that setuptools writes maps each package to its folder.
      const mapping = /^MAPPING\b.*$/m.exec(text)?.[0] ?? "";
      return [...mapping.matchAll(/'(\/[^']+)'/g)].map(([, folder = ""]) => path.dirname(folder));
    });
}

/**
 * A `sitecustomize` that swaps the checkout's folders for the worktree's, so that only the commit's modules
 * are found.
 */
export function pythonHook(moves: readonly { theirs: string; ours: string }[]): string {
  return `import importlib.machinery, os, sys

moves = {os.path.abspath(move["theirs"]): move["ours"] for move in ${JSON.stringify(moves)}}
sys.path[:] = [moves.get(entry, entry) for entry in sys.path if entry != os.path.dirname(__file__)]
for name, module in list(sys.modules.items()):
    mapping = getattr(module, "MAPPING", {}) if name.startswith("__editable__") else {}
    for package, place in list(mapping.items()):
        folder, last = os.path.split(place)
        mapping[package] = os.path.join(moves.get(folder, folder), last)

hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
if hidden and hidden.loader:
    hidden.loader.exec_module(sys.modules[__name__])
`;
}
