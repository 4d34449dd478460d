// Decides whether a missing package is a fault of the worktree's set-up, or makes the trunk red for everyone.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { commandEnvironment } from "../agents/environment.ts";
import { listed } from "../diff/change.ts";
import { fieldsOf, isManifest } from "../diff/dependencies.ts";
import { type JobContext, Stopped } from "../jobs/job.ts";
import type { Rung } from "../settings/schema.ts";
import { readBlobs } from "../system/blobs.ts";
import { ExpectedError, errorCode } from "../system/errors.ts";
import { listFolder } from "../system/files.ts";
import { git, nulSeparated } from "../system/git.ts";
import { runProcess } from "../system/process.ts";
import { short } from "../system/text.ts";
import { type MissingImport, packageOf } from "./load-failures.ts";
import type { Revision } from "./read-diff.ts";

/**
 * Why the worktree ought to have a package. Either the base declares it, or the user has it, perhaps `through` a
 * variable.
 */
interface Evidence {
  isDeclared: boolean;
  through?: string;
}

interface Lookup {
  context: JobContext;
  missing: MissingImport;
  /** The files of the base. */
  tracked: readonly string[];
  /** The folders from the importing files up to the project's root, which is ".". */
  folders: string[];
  /** The base's manifests in those folders, by path. */
  manifests: [file: string, text: string][];
}

function upFrom(folder: string): string[] {
  const parent = path.dirname(folder);
  return parent === folder ? [folder] : [folder, ...upFrom(parent)];
}

/** Runs a lookup command in the user's checkout. The command must load none of the project's code. */
async function succeeds(
  { repository, settings, signal }: JobContext,
  folder: string,
  command: string[],
): Promise<boolean> {
  const { PATH, PYTHONPATH } = process.env;
  const quiet = { PYTHONDONTWRITEBYTECODE: "1", GOPROXY: "off", GOTOOLCHAIN: "local", GOFLAGS: "" };
  const env = { ...commandEnvironment(repository, settings), PATH, PYTHONPATH, ...quiet };
  const result = await runProcess({ command, cwd: path.join(repository.root, folder), env, timeoutMs: 60_000, signal });
  if (result.ending === "stopped") throw new Stopped();
  return result.exitCode === 0;
}

/** Where Node finds an import from a folder; "" where it finds a package that only `import` can load. */
function resolved(name: string, folder: string): string | undefined {
  try {
    return createRequire(path.join(folder, "test.js")).resolve(name);
  } catch (error) {
    return errorCode(error) === "ERR_PACKAGE_PATH_NOT_EXPORTED" ? "" : undefined;
  }
}

function inNode({ context: { repository, settings }, missing, folders, manifests }: Lookup): Evidence | undefined {
  const name = packageOf(missing.name) ?? missing.name;
  const isDeclared = manifests.some(([, text]) =>
    ["dependencies", "devDependencies"].some((key) => name in fieldsOf(fieldsOf(text)[key])),
  );
  const places = folders.map((folder) => path.join(repository.root, folder));
  const modules = [...places, ...upFrom(repository.root)]
    .map((place) => path.join(place, "node_modules"))
    .find((folder) => fs.existsSync(path.join(folder, name)));
  const found = places.map((place) => resolved(missing.name, place)).find((file) => file !== undefined);
  if (modules === undefined) {
    if (found && process.env.NODE_PATH) return { isDeclared, through: "NODE_PATH" };
    return isDeclared && !missing.inTest ? { isDeclared } : undefined;
  }
  // A file that is missing from an installed package is missing for the user too.
  const isWholePackage = missing.sign === "absent" || settings.setup === undefined;
  const hasFile = found !== undefined || (name !== missing.name && fs.existsSync(path.join(modules, missing.name)));
  return isWholePackage || hasFile ? { isDeclared } : undefined;
}

const FIND_MODULE = "import sys; del sys.path[0]; import importlib.util as u; sys.exit(not u.find_spec(sys.argv[1]))";

async function inPython({ context, missing, tracked, folders, manifests }: Lookup): Promise<Evidence | undefined> {
  const [top = "", ...below] = missing.name.split(".");
  if (below.length > 0 && tracked.some((file) => `/${file}`.includes(`/${top}/`))) return undefined;
  const requirement = new RegExp(`(?:^|["'])\\s*${top.replaceAll("_", "[-_]")}\\s*(?:$|[=<>~!;@"'[])`, "im");
  const naming = manifests.filter(([, text]) => requirement.test(text)).map(([file]) => file);
  const isDeclared = naming.length > 0;
  // Other manifests also list extras, which nobody need have installed.
  const isRequired = naming.some((file) => file.endsWith(".txt") || context.settings.setup === undefined);
  if (isRequired && !missing.inTest) return { isDeclared };
  const environments = folders
    .map((folder) => path.join(context.repository.root, folder))
    .filter((place) => fs.statSync(place, { throwIfNoEntry: false })?.isDirectory())
    .flatMap((place) => listFolder(place).map((name) => path.join(place, name)))
    .filter((place) => fs.existsSync(path.join(place, "pyvenv.cfg")));
  for (const python of [...environments.map((place) => path.join(place, "bin", "python")), "python3"]) {
    if (await succeeds(context, ".", [python, "-c", FIND_MODULE, missing.name])) return { isDeclared };
  }
  return undefined;
}

async function inGo({ context, missing, manifests }: Lookup): Promise<Evidence | undefined> {
  const [file = "go.mod", text = ""] = manifests.find(([name]) => name.endsWith("go.mod")) ?? [];
  const module = /^module\s+"?([^\s"]+)/m.exec(text)?.[1];
  if (`${missing.name}/`.startsWith(`${module}/`)) return undefined;
  const hasIt = await succeeds(context, path.dirname(file), ["go", "list", "--", missing.name]);
  return hasIt ? { isDeclared: false } : undefined;
}

async function evidenceFor(
  context: JobContext,
  base: Revision,
  tracked: string[],
  missing: MissingImport,
): Promise<Evidence | undefined> {
  if (missing.sign === "declared") return { isDeclared: true };
  // A runner that was started in a subfolder names files from there.
  const named = [missing.importer, missing.file].flatMap((name) => {
    if (name === undefined || path.isAbsolute(name) || name.startsWith("..")) return [];
    return tracked.includes(name) ? name : (tracked.find((file) => file.endsWith(`/${name}`)) ?? name);
  });
  const all = tracked.filter(isManifest);
  const starts = named.length > 0 ? named : all;
  const folders = [...new Set([...starts.flatMap((file) => upFrom(path.dirname(file))), "."])];
  const isIn = (file: string, folder: string): boolean =>
    [folder, path.join(folder, "requirements")].includes(path.dirname(file));
  const files = folders.flatMap((folder) => all.filter((file) => isIn(file, folder)));
  const objects = files.map((file) => `${base.commit}:${file}`);
  const blobs = await readBlobs(context.repository, objects);
  const manifests = files.map((file, index): [string, string] => [file, blobs[index]?.toString() ?? ""]);
  const lookup = { context, missing, tracked, folders, manifests };
  return missing.language === "node" ? inNode(lookup) : missing.language === "python" ? inPython(lookup) : inGo(lookup);
}

function remedy({ settings }: JobContext, name: string, { isDeclared, through }: Evidence): string {
  if (through)
    return `You have it through ${through}. Declare ${name} as a dependency, or set ${through} in the rung's \`run\`.`;
  const install =
    settings.setup === undefined
      ? "add `setup` to foldloop.yaml to install it"
      : `make \`setup\` in foldloop.yaml (${settings.setup}) install it, and build it if it needs that`;
  return isDeclared
    ? `The project declares ${name}. Rungs run in a fresh worktree, so ${install}. A path that leads out of the repository is not there.`
    : `You have ${name}, but the base does not declare it. Declare it and commit that, and ${install}.`;
}

/**
 * Throws `ExpectedError` where a run lacks a package that the worktree ought to have. A package that nobody has, and
 * that no manifest names, is an ordinary failure of the trunk: a task may be there to add it.
 */
export async function requirePackages(
  context: JobContext,
  base: Revision,
  rung: Rung,
  imports: readonly MissingImport[],
): Promise<void> {
  if (imports.length === 0) return;
  const tracked = nulSeparated(await git(context.repository.root, ["ls-tree", "-rz", "--name-only", base.commit]));
  const asked = new Set<string>();
  for (const missing of imports) {
    const key = [missing.name, path.dirname(missing.file ?? ""), missing.inTest].join("\0");
    if (asked.has(key)) continue;
    asked.add(key);
    const evidence = await evidenceFor(context, base, tracked, missing);
    if (!evidence) continue;
    const files = listed(imports.flatMap(({ name, file }) => (name === missing.name && file) || [])) || "it";
    const others = listed(imports.map(({ name }) => name).filter((name) => name !== missing.name));
    throw new ExpectedError(
      `The set-up is at fault: in the rung "${rung.name}" at base (${short(base.commit)}), ${files} cannot load ` +
        `${missing.name}, so a change could break what it checks unseen.${others && ` Also not found: ${others}.`}`,
      `${remedy(context, missing.name, evidence)} If it cannot be installed, leave those tests out of the rung's \`run\`.`,
    );
  }
}
