// Chooses the settings that `foldloop verify` judges by.

import { hasSettingsFile, settingsParts } from "../../settings/cache.ts";
import type { Settings } from "../../settings/schema.ts";
import { SETTINGS_FILE } from "../../settings/vocabulary.ts";
import { readBlobs } from "../../system/blobs.ts";
import { ExpectedError } from "../../system/errors.ts";
import type { Repository } from "../../system/repository.ts";
import { oneLine, short } from "../../system/text.ts";
import { note } from "../print.ts";
import { settingsIn } from "../project.ts";
import { wiring } from "../wiring.ts";
import type { Change } from "./change.ts";

/** Undefined: the checkout has no settings file. */
export async function checkoutSettings(repository: Repository): Promise<Settings | undefined> {
  const settings = await settingsIn(repository);
  return hasSettingsFile(repository) ? settings : undefined;
}

/**
 * Settings in which the change has no say, with a sentence on where they are from. The file is that of the base's latest
 * commit, since a change could start from an old one that asked for less.
 */
export async function settingsOfBase(
  repository: Repository,
  { base, tip }: Change,
): Promise<{ settings: Settings; origin: string }> {
  const { settingsFrom } = await import("../../settings/load.ts");
  const { parseSource } = await import("../../settings/source.ts");
  const parts = await settingsParts(wiring.features);
  const name = `${SETTINGS_FILE} at ${short(tip)}`;
  const [file, misnamed] = await readBlobs(repository, [`${tip}:${SETTINGS_FILE}`, `${tip}:foldloop.yml`]);
  if (file)
    return { settings: settingsFrom([parseSource(name, file)], parts), origin: `The settings are the base's: ${name}` };
  if (misnamed) throw new ExpectedError("The base's foldloop.yml is not read.", `Rename it to ${SETTINGS_FILE}.`);

  const { detectInCommit } = await import("../../settings/detect/commit.ts");
  const { setup, verify, notes } = await detectInCommit(repository, base);
  for (const remark of notes) note(oneLine(remark));
  const detected = parseSource("the detected settings", Buffer.from(JSON.stringify({ setup, verify })));
  const found = verify.length > 0 ? verify.map(({ run }) => `\`${run}\``).join(", ") : "none";
  return {
    settings: settingsFrom([detected], parts),
    origin: oneLine(`The base has no ${SETTINGS_FILE}, so its checks were detected: ${found}`),
  };
}
