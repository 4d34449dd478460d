import fs from "node:fs";
import path from "node:path";
import { bestEffort, readCached, writeCached } from "../system/cache.ts";
import type { Repository } from "../system/repository.ts";
import type { Settings, SettingsPart } from "./schema.ts";
import { LOCAL_SETTINGS_FILE, SETTINGS_FILE } from "./vocabulary.ts";

const MAX_BYTES = 100_000;

export function hasSettingsFile({ root }: Repository): boolean {
  return [SETTINGS_FILE, LOCAL_SETTINGS_FILE].some((name) => fs.existsSync(path.join(root, name)));
}

/** The text of every settings file, misnamed ones included. It is undefined if the settings should not be cached. */
function cacheKey(root: string): string | undefined {
  const files = [SETTINGS_FILE, LOCAL_SETTINGS_FILE].flatMap((name) => [name, name.replace(/yaml$/, "yml")]);
  const texts = files.map((name) =>
    bestEffort(() => {
      const file = path.join(root, name);
      const stats = fs.statSync(file, { throwIfNoEntry: false });
      if (!stats) return null;
      return stats.isFile() && stats.size < MAX_BYTES ? fs.readFileSync(file, "latin1") : undefined;
    }),
  );
  // The hooks run in every repository, and leave nothing behind for one that does not use foldloop.
  return texts.includes(undefined) || texts.every((text) => text === null) ? undefined : JSON.stringify(texts);
}

type Features = readonly { settings?(): Promise<SettingsPart> }[];

export function settingsParts(features: Features): Promise<SettingsPart[]> {
  return Promise.all(features.flatMap(({ settings }) => settings?.() ?? []));
}

/** The settings, from a cache while their files are unchanged, since loading yaml and zod is slow. */
export async function currentSettings({ root, cacheDir }: Repository, features: Features): Promise<Settings> {
  const file = path.join(cacheDir, "settings.json");
  const key = cacheKey(root);
  const cached = key && readCached<Settings>(file, key);
  if (cached) return cached;
  const settings = (await import("./load.ts")).loadSettings(root, await settingsParts(features));
  if (key && key === cacheKey(root)) writeCached(file, key, settings);
  return settings;
}
