import fs from "node:fs";
import path from "node:path";
import { parseEnv } from "node:util";
import type { Settings } from "../settings/schema.ts";
import { listFolder } from "../system/files.ts";
import { tinyglobby } from "../system/libraries.ts";
import { originalOf, type Repository } from "../system/repository.ts";

export const MASK = "[masked]";
const SECRET_NAME =
  /(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY)(_|$)|(^|_)(KEY|PASS|PAT|DSN|AUTH|WEBHOOK(_URL)?)$/i;
/** `TOKEN_FILE` and `SECRET_NAME` say where a secret is. */
const POINTER_NAME = /(?<!WEBHOOK)_(FILE|PATH|DIR|URL|URI|ENDPOINT|NAME|ID|TYPE|HEADER|HELPER)$|PUBLI(C|SHABLE)_KEY$/i;
/** Shorter values, such as `true`, would be masked in ordinary words. */
const SHORTEST_SECRET = 8;
/** Stand-ins that development set-ups use, and that are also ordinary words. */
const PLACEHOLDER =
  /^(password|postgres(ql)?|rabbitmq|changeme|localhost|development|production|disabled|required|optional|undefined|placeholder)$/i;
const URL_PASSWORD = /(:\/\/[^/:@\s]{0,200}:)([^/@\s]{1,500})@/g;
const TOKEN_SHAPES = [
  "gh[pousr]_[A-Za-z0-9]{30,}",
  "github_pat_\\w{40,}",
  "glpat-[\\w-]{20,}",
  "npm_[A-Za-z0-9]{36}\\b",
  "sk-(ant|proj|svcacct|or)-[\\w-]{32,}",
  "sk-[A-Za-z0-9]{32,}",
  "[sr]k_live_[A-Za-z0-9]{20,}",
  "(AKIA|ASIA)[A-Z0-9]{16}\\b",
  "xox[abprs]-\\d[\\w-]{20,}",
  "SG\\.[\\w-]{22}\\.[\\w-]{43}",
  "shp(at|ca|pa|ss)_[A-Za-z0-9]{32,}",
  "lin_api_\\w{32,}",
  "https://hooks\\.slack\\.com/services/T\\w+/B\\w+/\\w+",
];
/** Code may rightly hold these: a web app's Google key is public, and tests are full of JSON web tokens. */
const SHAPES_TO_MASK = ["AIza[\\w-]{35}", "eyJ[\\w-]{10,}\\.eyJ[\\w-]{10,}\\.[\\w-]{10,}"];
const anyShape = (shapes: string[]): RegExp => new RegExp(`(?<![A-Za-z0-9_-])(${shapes.join("|")})`, "g");
const ACCESS_TOKEN = anyShape(TOKEN_SHAPES);
const TOKEN = anyShape([...TOKEN_SHAPES, ...SHAPES_TO_MASK]);
const PRIVATE_KEY = /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)(?:[A-Za-z0-9+/=\s]|\\n){40,20000}(?=-----END )/g;

function readDotenv(file: string): [string, string][] {
  try {
    // A secret manager may serve `.env` as a pipe, which would block.
    if (!fs.statSync(file).isFile()) return [];
    const parsed = parseEnv(fs.readFileSync(file, "utf8").replace(/^\uFEFF/, ""));
    return Object.entries(parsed).map(([name, value]) => [name, String(value)]);
  } catch {
    return []; // An agent cannot read a file that its user cannot.
  }
}

/** The variables of the project's `.env` files, and of those that `copy` names. Templates hold no secrets. */
export function dotenvEntries(repository: Repository, settings: Settings): [string, string][] {
  const { root } = originalOf(repository);
  const globs = settings.copy.filter((name) => tinyglobby().isDynamicPattern(name));
  const matched = tinyglobby().globSync(globs, { cwd: root, dot: true, ignore: ["**/node_modules", "**/.git"] });
  return [...new Set([...listFolder(root), ...settings.copy, ...matched])]
    .filter((name) => /^\.env($|\.)|\.env$/.test(path.basename(name)))
    .filter((name) => !/(^|[./])(example|sample|template|dist)(\.env)?$/.test(name))
    .flatMap((name) => readDotenv(path.join(root, name)));
}

function isOrdinary(value: string): boolean {
  if (value.length < SHORTEST_SECRET || PLACEHOLDER.test(value) || value.startsWith("-----")) return true;
  return (
    /^(~|\.\.?)\//.test(value) ||
    (value.startsWith("/") && fs.existsSync(path.dirname(value)) && value.includes("/", 1))
  );
}

/** The secret values among these variables. A multi-line value is split, since logs are masked line by line. */
export function secretsIn(entries: [string, string | undefined][]): string[] {
  return entries
    .flatMap(([name, value = ""]) => [
      ...(SECRET_NAME.test(name) && !POINTER_NAME.test(name) ? value.split("\n") : []),
      ...[...value.matchAll(URL_PASSWORD)].map((match) => match[2] ?? ""),
    ])
    .map((value) => value.trim())
    .filter((value) => !isOrdinary(value));
}

/** Finds strings that look like access tokens, except for the placeholders that manuals use. */
export function tokensIn(text: string): string[] {
  return (text.match(ACCESS_TOKEN) ?? []).filter((token) => !/EXAMPLE|(.)\1{7}/.test(token));
}

/** The secrets of this environment and of the project's `.env`. */
export function knownSecrets(repository: Repository, settings: Settings): string[] {
  const direnv = readDotenv(path.join(originalOf(repository).root, ".envrc")).filter(
    ([, value]) => !value.startsWith("$"),
  );
  const trackers = Object.values(settings.sources ?? {}).map(({ tokenEnv }) => tokenEnv);
  const tokens = [settings.forge?.tokenEnv, settings.temporal?.apiKeyEnv, ...trackers].map(
    (name): [string, string | undefined] => ["TOKEN", process.env[name ?? ""]],
  );
  return secretsIn([...Object.entries(process.env), ...tokens, ...dotenvEntries(repository, settings), ...direnv]);
}

/** A function that hides secrets in any text: the known ones, and those of a known shape. */
export function masker(repository: Repository, settings: Settings): (text: string) => string {
  const spellings = knownSecrets(repository, settings).flatMap((secret) => [
    secret,
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(secret),
  ]);
  const secrets = [...new Set(spellings)].sort((one, other) => other.length - one.length);
  return (text) =>
    secrets
      .reduce((masked, secret) => masked.replaceAll(secret, MASK), text)
      .replace(TOKEN, MASK)
      .replace(PRIVATE_KEY, `$1${MASK}`)
      .replace(URL_PASSWORD, `$1${MASK}@`);
}

/** Whether a variable holds a secret, by its name or by its value. A proxy's address is needed, whatever it holds. */
export function isSecretVariable(name: string, value = ""): boolean {
  if (/^(https?|all)_proxy$/i.test(name)) return false;
  // The password of a database on this machine opens nothing that a test should not.
  const remote = value.replace(/:\/\/[^/@\s]*@(localhost|127\.0\.0\.1|\[::1\])(?=[:/]|$)/g, "");
  return secretsIn([[name, remote]]).length > 0 || remote.search(TOKEN) >= 0 || remote.search(PRIVATE_KEY) >= 0;
}
