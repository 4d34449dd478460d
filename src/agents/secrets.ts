import fs from "node:fs";
import path from "node:path";
import { parseEnv } from "node:util";
import type { Settings } from "../settings/schema.ts";
import { listFolder } from "../system/files.ts";
import type { Repository } from "../system/repository.ts";

const SECRET_NAME = /TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL|(^|_)(KEY|APIKEY|PASS|PAT|DSN)$/i;
const PASSWORD_IN_URL = /^[a-z][\w+.-]*:\/\/[^/:@\s]*:([^/@\s]+)@/i;
/** Shorter values, such as `true`, would be masked in ordinary words. */
const SHORTEST_SECRET = 8;

/** The variables of the project's `.env` files, and of those that `copy` names. Templates hold no secrets. */
export function dotenvEntries({ root }: Repository, settings: Settings): [string, string][] {
  const names = new Set([...listFolder(root), ...settings.copy]);
  return [...names]
    .filter((name) => /^\.env($|\.)/.test(path.basename(name)) && !/\.(example|sample|template|dist)$/.test(name))
    .map((name) => path.join(root, name))
    .filter((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile())
    .flatMap((file) => Object.entries(parseEnv(fs.readFileSync(file, "utf8").replace(/^\uFEFF/, ""))))
    .map(([name, value]) => [name, String(value)]);
}

/** A function that hides the known secrets, from this environment and the project's `.env` files, in any text. */
export function masker(repository: Repository, settings: Settings): (text: string) => string {
  const secrets = [...Object.entries(process.env), ...dotenvEntries(repository, settings)]
    .flatMap(([name, value = ""]) =>
      SECRET_NAME.test(name) ? value.split("\n") : (PASSWORD_IN_URL.exec(value)?.[1] ?? []),
    )
    .filter((value) => value.length >= SHORTEST_SECRET)
    .sort((one, other) => other.length - one.length);
  return (text) => secrets.reduce((masked, secret) => masked.replaceAll(secret, "[masked]"), text);
}
