// The files that say what the person's hooks do.
// A hook runs with the person's version of each, whatever a task did to it.

import fs from "node:fs";
import path from "node:path";
import { isFile, listFolder, remove } from "../../system/files.ts";
import { git, nulSeparated, tryGit } from "../../system/git.ts";
import type { Branch } from "../../system/refs.ts";
import type { Repository } from "../../system/repository.ts";
import { clearWayTo } from "../links.ts";

export interface HookFile {
  content: Buffer;
  isExecutable: boolean;
}

/** The person's version of a file, by its path from the project's root. */
export type ReadOwn = (file: string) => Promise<HookFile | undefined>;

const FOLDERS = [".husky", ".githooks", ".git-hooks", ".lefthook", ".lefthook-local"];
/** The settings of hook managers, and of the tools that check messages and secrets for them. */
const SETTINGS = new RegExp(
  `(^|/)(${[
    "\\.?lefthook(-local)?\\.(ya?ml|toml|jsonc?)|\\.pre-commit-config\\.ya?ml|\\.?prek\\.toml|\\.overcommit\\.yml",
    "\\.(husky|lintstaged|commitlint|secretlint|talisman|npm)rc(\\.\\w+)?|(lint-staged|commitlint|husky)\\.config\\.\\w+",
    "\\.?simple-git-hooks\\.\\w+|\\.gitlint|\\.gitleaks(\\.toml|ignore)|\\.secretlintignore|\\.secrets\\.baseline|\\.gitallowed",
  ].join("|")})$`,
);
const MANIFEST_KEYS = ["scripts", "lint-staged", "husky", "commitlint", "simple-git-hooks", "pre-commit", "secretlint"];
/** Task runners, and the files that hold their commands. */
const RUNNERS: Record<string, string[]> = { make: ["Makefile"], just: ["justfile", "Justfile"] };
/** The word after one of these is a program or its settings, and not a file to be checked. */
const TAKES_PROGRAM =
  /^(\.|source|(ba|z|da)?sh|node|tsx|ts-node|bun|python[\d.]*|ruby|perl|php|--config|--file|-\w*f)$/;

/**
 * Reads the person's files from their checkout. If that is on another branch, which may be a task's, the files that
 * differ from the base (`offBase`) are read from the base instead.
 */
export async function ownFiles({ root }: Repository, base: Branch): Promise<{ read: ReadOwn; offBase: string[] }> {
  const head = (await tryGit(root, ["symbolic-ref", "-q", "HEAD"])).stdout.toString("utf8").trim();
  const compare = ["diff-tree", "-r", "-z", "--name-only", base.commit, "HEAD", "--"];
  const offBase =
    head === `refs/heads/${base.name}` ? [] : nulSeparated((await tryGit(root, compare)).stdout.toString("utf8"));
  const read: ReadOwn = async (file) => {
    if (offBase.includes(file)) {
      const [mode, , blob] = (await git(root, ["--literal-pathspecs", "ls-tree", base.commit, "--", file])).split(/\s/);
      if (!blob || !mode?.startsWith("100")) return undefined;
      return { content: (await tryGit(root, ["cat-file", "blob", blob])).stdout, isExecutable: mode === "100755" };
    }
    const own = path.join(root, file);
    return isFile(own, "read") ? { content: fs.readFileSync(own), isExecutable: isFile(own, "run") } : undefined;
  };
  return { read, offBase };
}

function parseManifest(content: Buffer | undefined): Record<string, unknown> {
  try {
    return { ...JSON.parse(content?.toString("utf8") ?? "{}") };
  } catch {
    return {};
  }
}

function filesUnder(root: string, folder: string): string[] {
  return listFolder(path.join(root, folder)).flatMap((name) => {
    const file = path.join(folder, name);
    return fs.lstatSync(path.join(root, file)).isDirectory() ? filesUnder(root, file) : file;
  });
}

/** The paths that a word of a script may name: `$root/scripts/check.sh` is tried without its start too. */
function placesOf(word: string, dirs: readonly string[]): string[] {
  const parts = word.split("/");
  const places = parts.flatMap((_, at) => dirs.map((dir) => path.join(dir, ...parts.slice(at))));
  return places.filter((place) => !/^(\.\.?|\.git)(\/|$)|(^|\/)(node_modules|\.?venv)\//.test(place));
}

/** A command or a variable that gives the folder of the path after it, as in `"$(git rev-parse --show-toplevel)/x"`. */
const COMPUTED_FOLDER = /(\$\((?:[^()\n]|\([^()\n]*\))*\)|`[^`\n]*`|\$\{[^}\n]*\})"?(?=\/)/g;

/** Whether the word at `index` is a program or its settings. Flags may stand between it and what runs it. */
function isRun(words: readonly string[], index: number): boolean {
  for (let at = index - 1; at >= 0; at--) {
    const word = words[at] ?? "";
    if (TAKES_PROGRAM.test(word)) return !/^(test|rm|\[|!)$/.test(words[at - 1] ?? "");
    // `node --test` and `node --check` are given the work's own files.
    if (!word.startsWith("-") || /^--(test|check)$/.test(word)) break;
  }
  return false;
}

/**
 * The scripts that these texts run, and the scripts that those run. A file that they name and that is not among `paths`
 * is the person's alone, such as an ignored list of forbidden words, so it comes too.
 */
async function scriptsOf(
  read: ReadOwn,
  texts: { dir: string; text: string }[],
  paths: ReadonlySet<string>,
): Promise<Set<string>> {
  const scripts = new Map(Object.entries(parseManifest((await read("package.json"))?.content).scripts ?? {}));
  const found = new Set<string>();
  // The list grows while it is walked.
  for (const { dir, text } of texts) {
    const code = text.replace(/^\s*#.*/gm, "").replace(COMPUTED_FOLDER, "");
    const words = code.match(/[\p{L}\p{N}_@:./-]+|[[!]/gu) ?? [];
    const dirs = [".", dir, ...words.filter((word, index) => words[index - 1] === "cd" && !word.startsWith("/"))];
    for (const [index, word] of words.entries()) {
      const [earlier = "", before = ""] = [words[index - 2], words[index - 1]];
      if (scripts.has(word) && /\b(npm|pnpm|yarn|bun|run)\b/.test(`${earlier} ${before}`)) {
        texts.push({ dir: ".", text: String(scripts.get(word)) });
        scripts.delete(word);
      }
      const isImport = /^(from|import|require)$/.test(before) && (dir === "." ? /^\.\/[^/]+$/ : /^\.\//).test(word);
      const isRunner = Object.hasOwn(RUNNERS, word);
      const isNamed = isRunner || isImport || isRun(words, index);
      const names = isImport && !path.extname(word) ? [word, `${word}.js`, `${word}.ts`] : [word];
      for (const place of (isRunner && RUNNERS[word]) || names.flatMap((name) => placesOf(name, dirs))) {
        const file = found.has(place) ? undefined : await read(place);
        if (!file) continue;
        const isScript = isNamed || file.isExecutable || /\.(ba)?sh$/.test(place);
        if (isScript || !paths.has(place)) found.add(place);
        if (isScript && !file.content.includes(0))
          texts.push({ dir: path.dirname(place), text: file.content.toString("utf8") });
      }
    }
  }
  return found;
}

interface Sources {
  /** Where the hooks are, if that is among the project's files. */
  folder: string | undefined;
  /** The project's files that hooks are links to. */
  linked: string[];
  /** The hooks that are kept elsewhere. */
  texts: string[];
  /** Every path that the person or the work has. */
  paths: string[];
}

/** The paths of the hooks, their settings, and the scripts that they run. */
export async function listHookFiles(root: string, read: ReadOwn, sources: Sources): Promise<string[]> {
  const { folder, linked, paths } = sources;
  // husky keeps its stubs in `_`, and the hooks themselves in the folder above.
  const named = folder && path.basename(folder) === "_" ? path.dirname(folder) : folder;
  const folders = [...FOLDERS, ...(named && named !== "." ? [named] : [])];
  const local = [...listFolder(root), ...listFolder(path.join(root, ".config")).map((name) => `.config/${name}`)];
  const files = new Set([
    ...linked,
    ...folders.flatMap((one) => filesUnder(root, one)),
    ...[...local, ...paths].filter((file) => SETTINGS.test(file) || folders.some((one) => file.startsWith(`${one}/`))),
  ]);
  const manifest = parseManifest((await read("package.json"))?.content);
  const settings = MANIFEST_KEYS.filter((key) => key !== "scripts").map((key) => JSON.stringify(manifest[key] ?? ""));
  const texts = [...sources.texts, ...settings].map((text) => ({ dir: ".", text }));
  for (const file of files)
    texts.push({ dir: path.dirname(file), text: (await read(file))?.content.toString("utf8") ?? "" });
  return [...new Set([...files, ...(await scriptsOf(read, texts, new Set(paths)))])];
}

/** The task's version of a manifest, with the person's version of the keys that hooks run. */
async function ownManifest(read: ReadOwn, file: string, theirs: Buffer | undefined): Promise<HookFile | undefined> {
  const own = await read(file);
  if (!own || !theirs) return own ?? (theirs && { content: theirs, isExecutable: false });
  const [before, after] = [parseManifest(own.content), parseManifest(theirs)];
  const kept = Object.fromEntries(MANIFEST_KEYS.map((key) => [key, before[key]]));
  const text = JSON.stringify({ ...after, ...kept }, null, 2);
  return { content: text === JSON.stringify(after, null, 2) ? theirs : Buffer.from(`${text}\n`), isExecutable: false };
}

/** Puts the person's version of each file into a worktree, and returns the paths that this changed. */
export async function putOwnFiles(worktree: string, read: ReadOwn, files: readonly string[]): Promise<string[]> {
  const changed: string[] = [];
  for (const file of files) {
    const target = path.join(worktree, file);
    clearWayTo(worktree, file);
    const there = isFile(target, "read") ? fs.readFileSync(target) : undefined;
    const own = await (path.basename(file) === "package.json" ? ownManifest(read, file, there) : read(file));
    if (own ? there?.equals(own.content) && own.isExecutable === isFile(target, "run") : !there) continue;
    changed.push(file);
    remove(target);
    if (!own) continue;
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.writeFileSync(target, own.content, { mode: own.isExecutable ? 0o755 : 0o644 });
  }
  return changed;
}
