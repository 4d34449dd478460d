// Tells a worktree that lacks a package from a trunk that is red for everyone.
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
import type { Point } from "./read-diff.ts";
import { type Lack, packageOf } from "./unloaded.ts";

/** Why the worktree ought to have a package: the base declares it, or the person has it, perhaps through a variable. */
interface Evidence {
  isDeclared: boolean;
  through?: string;
}

interface Inquiry {
  context: JobContext;
  lack: Lack;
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

/** Runs a question in the person's checkout. It loads none of the project's code. */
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

function inNode({ context: { repository, settings }, lack, folders, manifests }: Inquiry): Evidence | undefined {
  const name = packageOf(lack.name) ?? lack.name;
  const isDeclared = manifests.some(([, text]) =>
    ["dependencies", "devDependencies"].some((key) => name in fieldsOf(fieldsOf(text)[key])),
  );
  const places = folders.map((folder) => path.join(repository.root, folder));
  const home = [...places, ...upFrom(repository.root)]
    .map((place) => path.join(place, "node_modules"))
    .find((modules) => fs.existsSync(path.join(modules, name)));
  const found = places.map((place) => resolved(lack.name, place)).find((file) => file !== undefined);
  if (home === undefined) {
    if (found && process.env.NODE_PATH) return { isDeclared, through: "NODE_PATH" };
    return isDeclared && !lack.inTest ? { isDeclared } : undefined;
  }
  // A file that is missing from an installed package is missing for the person too.
  const isWhole = lack.sign === "absent" || settings.setup === undefined;
  const hasFile = found !== undefined || (name !== lack.name && fs.existsSync(path.join(home, lack.name)));
  return isWhole || hasFile ? { isDeclared } : undefined;
}

const FIND_MODULE = "import sys; del sys.path[0]; import importlib.util as u; sys.exit(not u.find_spec(sys.argv[1]))";

async function inPython({ context, lack, tracked, folders, manifests }: Inquiry): Promise<Evidence | undefined> {
  const [top = "", ...below] = lack.name.split(".");
  if (below.length > 0 && tracked.some((file) => `/${file}`.includes(`/${top}/`))) return undefined;
  const requirement = new RegExp(`(?:^|["'])\\s*${top.replaceAll("_", "[-_]")}\\s*(?:$|[=<>~!;@"'[])`, "im");
  const naming = manifests.filter(([, text]) => requirement.test(text)).map(([file]) => file);
  const isDeclared = naming.length > 0;
  // Other manifests also list extras, which nobody need have installed.
  const isRequired = naming.some((file) => file.endsWith(".txt") || context.settings.setup === undefined);
  if (isRequired && !lack.inTest) return { isDeclared };
  const environments = folders
    .map((folder) => path.join(context.repository.root, folder))
    .filter((place) => fs.statSync(place, { throwIfNoEntry: false })?.isDirectory())
    .flatMap((place) => listFolder(place).map((name) => path.join(place, name)))
    .filter((place) => fs.existsSync(path.join(place, "pyvenv.cfg")));
  for (const python of [...environments.map((place) => path.join(place, "bin", "python")), "python3"]) {
    if (await succeeds(context, ".", [python, "-c", FIND_MODULE, lack.name])) return { isDeclared };
  }
  return undefined;
}

async function inGo({ context, lack, manifests }: Inquiry): Promise<Evidence | undefined> {
  const [file = "go.mod", text = ""] = manifests.find(([name]) => name.endsWith("go.mod")) ?? [];
  const module = /^module\s+"?([^\s"]+)/m.exec(text)?.[1];
  if (`${lack.name}/`.startsWith(`${module}/`)) return undefined;
  const hasIt = await succeeds(context, path.dirname(file), ["go", "list", "--", lack.name]);
  return hasIt ? { isDeclared: false } : undefined;
}

async function evidenceFor(
  context: JobContext,
  base: Point,
  tracked: string[],
  lack: Lack,
): Promise<Evidence | undefined> {
  if (lack.sign === "declared") return { isDeclared: true };
  // A runner that was started in a subfolder names files from there.
  const named = [lack.importer, lack.file].flatMap((name) => {
    if (name === undefined || path.isAbsolute(name) || name.startsWith("..")) return [];
    return tracked.includes(name) ? name : (tracked.find((file) => file.endsWith(`/${name}`)) ?? name);
  });
  const all = tracked.filter(isManifest);
  const starts = named.length > 0 ? named : all;
  const folders = [...new Set([...starts.flatMap((file) => upFrom(path.dirname(file))), "."])];
  const isIn = (file: string, folder: string): boolean =>
    [folder, path.join(folder, "requirements")].includes(path.dirname(file));
  const files = folders.flatMap((folder) => all.filter((file) => isIn(file, folder)));
  const blobs = await readBlobs(
    context.repository,
    files.map((file) => `${base.commit}:${file}`),
  );
  const manifests = files.map((file, index): [string, string] => [file, blobs[index]?.toString() ?? ""]);
  const inquiry = { context, lack, tracked, folders, manifests };
  return lack.language === "node" ? inNode(inquiry) : lack.language === "python" ? inPython(inquiry) : inGo(inquiry);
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
 * Throws `Trouble` where a package that a run lacks is one that the worktree ought to have. One that nobody has, and that
 * no manifest names, makes the trunk red in the ordinary way: a task may be there to add it.
 */
export async function requirePackages(
  context: JobContext,
  base: Point,
  rung: Rung,
  lacks: readonly Lack[],
): Promise<void> {
  if (lacks.length === 0) return;
  const tracked = nulSeparated(await git(context.repository.root, ["ls-tree", "-rz", "--name-only", base.commit]));
  const asked = new Set<string>();
  for (const lack of lacks) {
    const question = [lack.name, path.dirname(lack.file ?? ""), lack.inTest].join("\0");
    if (asked.has(question)) continue;
    asked.add(question);
    const evidence = await evidenceFor(context, base, tracked, lack);
    if (!evidence) continue;
    const files = listed(lacks.flatMap(({ name, file }) => (name === lack.name && file) || [])) || "it";
    const others = listed(lacks.map(({ name }) => name).filter((name) => name !== lack.name));
    throw new ExpectedError(
      `The set-up is at fault: in the rung "${rung.name}" at base (${short(base.commit)}), ${files} cannot load ` +
        `${lack.name}, so a change could break what it checks unseen.${others && ` Also not found: ${others}.`}`,
      `${remedy(context, lack.name, evidence)} If it cannot be installed, leave those tests out of the rung's \`run\`.`,
    );
  }
}
