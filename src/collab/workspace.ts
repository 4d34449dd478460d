// Where a workspace and its features are, and where the loop keeps what no agent may edit.
import fs from "node:fs";
import path from "node:path";
import { NO_SPEND } from "../board/record.ts";
import { cacheHome } from "../system/cache.ts";
import { ExpectedError } from "../system/errors.ts";
import { asText, ifPresent, listFolder, readStored, writeJson } from "../system/files.ts";
import { withLock } from "../system/lock.ts";
import { findRepository, type Repository } from "../system/repository.ts";
import { hash, localTime, oneLine } from "../system/text.ts";
import { type Home, readHome } from "./home.ts";
import type { FeatureRecord } from "./standing.ts";

export interface Workspace {
  dir: string;
  /** The git repository around it. Without one, a stand-in whose state is in the workspace's `.foldloop`. */
  repository: Repository;
}

export interface WorkspaceFeature {
  workspace: Workspace;
  name: string;
  dir: string;
  /** Holds its record, and collab.md as it was last seen. */
  stateDir: string;
}

export const shown = (file: string): string => path.relative(process.cwd(), file) || ".";

export async function workspaceAt(folder: string): Promise<Workspace> {
  const dir = fs.realpathSync(folder);
  const repository = await findRepository(dir).catch((error: unknown): Repository => {
    if (!(error instanceof ExpectedError && error.message.includes("not in a git repository"))) throw error;
    const stateDir = path.join(dir, ".foldloop");
    return {
      root: path.dirname(dir),
      gitDir: stateDir,
      stateDir,
      cacheDir: path.join(cacheHome(), `workspace-${hash(dir).slice(0, 8)}`),
    };
  });
  return { dir, repository };
}

export function featureNames({ dir }: Workspace): string[] {
  return listFolder(dir).filter((name) => fs.existsSync(path.join(dir, name, "feature.md")));
}

export function featureIn(workspace: Workspace, name: string): WorkspaceFeature {
  const { root, stateDir } = workspace.repository;
  const dir = path.join(workspace.dir, name);
  return { workspace, name, dir, stateDir: path.join(stateDir, "collab", hash(path.relative(root, dir).normalize())) };
}

const isWorkspace = (dir: string): boolean =>
  ["home.md", "changelog.md"].every((name) => fs.existsSync(path.join(dir, name)));

/** The workspace that a path is in, and the feature if it is in one. */
export async function locate(typed: string): Promise<{ workspace: Workspace; feature: WorkspaceFeature | undefined }> {
  const start = path.resolve(typed);
  for (let dir = start; dir !== path.dirname(dir); dir = path.dirname(dir)) {
    if (!isWorkspace(dir)) continue;
    const workspace = await workspaceAt(dir);
    const [name] = path.relative(dir, start).split(path.sep);
    const known = featureNames(workspace);
    if (name && !known.includes(name))
      throw new ExpectedError(
        `${shown(dir)} has no feature "${oneLine(name)}".`,
        `It has: ${known.join(", ") || "none"}. \`foldloop collab init\` adds one.`,
      );
    return { workspace, feature: name ? featureIn(workspace, name) : undefined };
  }
  throw new ExpectedError(
    `${shown(start)} is not in a workspace.`,
    "`foldloop collab init PROJECT FEATURE` makes one.",
  );
}

export async function locateFeature(typed: string): Promise<WorkspaceFeature> {
  const { workspace, feature } = await locate(typed);
  if (feature) return feature;
  throw new ExpectedError(
    `${shown(workspace.dir)} is a workspace, and not one of its features.`,
    `Name one: ${featureNames(workspace)
      .map((name) => shown(path.join(workspace.dir, name)))
      .join(", ")}`,
  );
}

/** The features that a path means: one, those of a workspace, or those of the workspaces right under it. */
export async function locateAll(typed: string): Promise<WorkspaceFeature[]> {
  const below = listFolder(typed)
    .map((name) => path.join(typed, name))
    .filter(isWorkspace);
  const places = await Promise.all((below.length > 0 && !isWorkspace(typed) ? below : [typed]).map(locate));
  return places.flatMap(
    ({ workspace, feature }) => feature ?? featureNames(workspace).map((name) => featureIn(workspace, name)),
  );
}

const MAX_TEXT_BYTES = 10 * 1024 * 1024;

export function readPage(file: string): string {
  if ((ifPresent(() => fs.statSync(file).size) ?? 0) > MAX_TEXT_BYTES)
    throw new ExpectedError(`${shown(file)} is over 10 MB.`, "Move its older part elsewhere.");
  const text = asText(ifPresent(() => fs.readFileSync(file)) ?? Buffer.alloc(0));
  if (text === undefined) throw new ExpectedError(`${shown(file)} is not UTF-8 text.`, "Save it as UTF-8.");
  return text;
}

export function homeOf({ dir }: Workspace): Home {
  const file = path.join(dir, "home.md");
  return readHome(readPage(file), shown(file));
}

/** Agents in other terminals run commands at the same time, so every read-and-write of a workspace is under this. */
export function withWorkspaceLock<T>({ repository }: Workspace, act: () => T): T {
  return withLock(path.join(repository.stateDir, "collab.lock"), act);
}

/** A sign-off is its signer's, and does not pass to another agent who takes the seat. */
export function recordOf({ stateDir, workspace }: WorkspaceFeature): FeatureRecord {
  const record = readStored<FeatureRecord>(path.join(stateDir, "record.json"), 1);
  if (!record) return { version: 1, stances: {}, turns: 0, spend: NO_SPEND };
  for (const { seat, agent } of homeOf(workspace).players)
    if (record.stances[seat]?.agent !== agent) delete record.stances[seat];
  return record;
}

export function updateRecord(feature: WorkspaceFeature, change: (record: FeatureRecord) => unknown): void {
  withWorkspaceLock(feature.workspace, () => {
    const record = recordOf(feature);
    change(record);
    writeJson(path.join(feature.stateDir, "record.json"), record);
  });
}

/** Adds to the end of a file in its own line endings, on a line of its own. */
export function append(file: string, text: string): void {
  const old = readPage(file);
  const whole = `${old === "" || old.endsWith("\n") ? "" : "\n"}${text}`;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.appendFileSync(file, old.includes("\r\n") ? whole.replaceAll("\n", "\r\n") : whole, { flush: true });
}

/** Once, however often a restart asks for the same event at the same time. */
export function logEvent({ workspace, name }: WorkspaceFeature, event: string, at = Date.now()): void {
  const file = path.join(workspace.dir, "changelog.md");
  const line = `- ${localTime(at)} ${name}: ${oneLine(event, 500)}`;
  withWorkspaceLock(workspace, () => readPage(file).trimEnd().endsWith(line) || append(file, `${line}\n`));
}
