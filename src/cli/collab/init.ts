import { sameAgentWarning, scaffold } from "../../collab/scaffold.ts";
import { displayPath, settingsOf } from "../../collab/workspace.ts";
import { settingsParts } from "../../settings/cache.ts";
import { loadSettings } from "../../settings/load.ts";
import type { WorkspaceRole } from "../../settings/vocabulary.ts";
import { ExpectedError } from "../../system/errors.ts";
import { findRepository } from "../../system/repository.ts";
import { shellWord } from "../../system/text.ts";
import { inert, note, paint, say } from "../print.ts";
import { wiring } from "../wiring.ts";

export default async function init(
  project: string,
  features: string[],
  named: Partial<Record<WorkspaceRole, string>>,
): Promise<void> {
  const root = await findRepository(process.cwd()).then(
    (repository) => repository.root,
    (error: unknown) => (error instanceof ExpectedError ? process.cwd() : Promise.reject(error)),
  );
  const settings = loadSettings(root, await settingsParts(wiring.features));
  const { workspace, folders } = await scaffold(settings, project, features, named);
  for (const { dir, isNew } of folders) {
    const folder = `${inert(displayPath(dir))}/`;
    say(isNew ? `${paint("green", "✓")} ${folder}` : `${paint("dim", "-")} ${folder} was there already`);
  }
  const [top, firstFeature] = folders;
  if (!top?.isNew && Object.keys(named).length > 0)
    note("The workspace's roster stays as it is. To change that, edit home.md.");
  const { members } = settingsOf(workspace);
  say(inert(members.map(({ role, agent }) => `${role}: ${agent}`).join(", ")));
  const warning = sameAgentWarning(settings, members);
  if (warning) note(inert(warning));
  const first = displayPath(firstFeature?.dir ?? workspace.dir);
  note(inert(`Next: write ${first}/feature.md, then run: foldloop collab run ${shellWord(first)}`));
}
