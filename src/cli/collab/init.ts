import fs from "node:fs";
import path from "node:path";
import { refreshPages } from "../../collab/report.ts";
import {
  chooseAgents,
  requireFeatureName,
  sameAgentWarning,
  scaffoldFeature,
  scaffoldWorkspace,
} from "../../collab/scaffold.ts";
import { displayPath, featureIn, settingsOf, withWorkspaceLock, workspaceAt } from "../../collab/workspace.ts";
import { loadSettings } from "../../settings/load.ts";
import type { Seat } from "../../settings/vocabulary.ts";
import { EXIT, type ExitCode, ExpectedError } from "../../system/errors.ts";
import { findRepository } from "../../system/repository.ts";
import { shellWord } from "../../system/text.ts";
import { inert, note, paint, say } from "../print.ts";

export default async function init(
  project: string,
  features: string[],
  named: Partial<Record<Seat, string>>,
): Promise<ExitCode> {
  const names = features.map(requireFeatureName);
  const root = await findRepository(process.cwd()).then(
    (repository) => repository.root,
    (error: unknown) => (error instanceof ExpectedError ? process.cwd() : Promise.reject(error)),
  );
  const settings = loadSettings(root);
  const agents = chooseAgents(settings, named);
  fs.mkdirSync(project, { recursive: true });
  const workspace = await workspaceAt(project);
  const done = (isNew: boolean, dir: string): void =>
    say(
      inert(
        `${isNew ? paint("green", "✓") : paint("dim", "-")} ${displayPath(dir)}/${isNew ? "" : " was there already"}`,
      ),
    );
  withWorkspaceLock(workspace, () => {
    const isNew = scaffoldWorkspace(workspace.dir, agents);
    done(isNew, workspace.dir);
    if (!isNew && Object.keys(named).length > 0) note("Its roster stays as it is. To change that, edit home.md.");
    for (const feature of names.map((name) => featureIn(workspace, name))) done(scaffoldFeature(feature), feature.dir);
    refreshPages(workspace);
  });
  const { members } = settingsOf(workspace);
  say(inert(members.map(({ role, agent }) => `${role}: ${agent}`).join(", ")));
  const warning = sameAgentWarning(settings, members);
  if (warning) note(inert(warning));
  const first = displayPath(path.join(workspace.dir, names[0] ?? ""));
  note(inert(`Next: write ${first}/feature.md, then run: foldloop collab run ${shellWord(first)}`));
  return EXIT.fine;
}
