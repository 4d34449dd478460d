// The person's keys and sockets, which a fenced process does not get.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { bestEffort } from "../system/cache.ts";
import { readText } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import type { Environment } from "../system/process.ts";

/** From the home folder. */
const IN_HOME = [
  // Keys and passwords.
  ...[".ssh", ".gnupg", ".password-store", ".1password", ".pki", ".local/share/keyrings", ".local/share/kwalletd"],
  ...[".env", ".envrc", ".secrets", ".pgpass", ".my.cnf", ".vault-token", ".Xauthority", ".git-credential-cache"],
  // Clouds and registries.
  ...[
    ".aws",
    ".azure",
    ".kube",
    ".oci",
    ".boto",
    ".s3cfg",
    ".fly",
    ".wrangler",
    ".netlify",
    ".pulumi/credentials.json",
  ],
  ...[
    ".terraformrc",
    ".terraform.d/credentials.tfrc.json",
    ".local/share/com.vercel.cli",
    ".git-credentials",
    ".pypirc",
  ],
  ...[".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".local/share/gem/credentials"],
  ...[".composer/auth.json", ".m2/settings-security.xml", ".local/share/uv/credentials", ".cache/huggingface/token"],
  // Container engines, whose sockets give root.
  ...[".docker", ".colima", ".lima", ".orbstack", ".rd", ".local/share/containers"],
  // Agents that foldloop has no adapter for.
  ...[".cursor", ".copilot", ".qwen", ".continue", ".aider.conf.yml"],
  // Histories and browsers hold whatever was typed.
  ...[".bash_history", ".zsh_history", ".psql_history", ".mysql_history", ".local/share/fish/fish_history"],
  ...[".mozilla", ".thunderbird", "snap/firefox", "snap/chromium/common/chromium", ".var/app"],
  ...["Keychains", "Cookies", "Safari", "Mail", "Messages", "Group Containers"].map((name) => `Library/${name}`),
  ...["Google", "Firefox", "BraveSoftware", "Microsoft Edge", "tea"].map(
    (name) => `Library/Application Support/${name}`,
  ),
];

/** From XDG_CONFIG_HOME. */
const IN_CONFIG = [
  ...["gh", "hub", "tea", "glab-cli", "git/credentials", "github-copilot", "gcloud", "doctl", "rclone", "sops", "op"],
  ...["1Password", "Bitwarden CLI", "stripe", "netlify", ".wrangler", "configstore", "containers/auth.json"],
  ...[
    "pypoetry/auth.toml",
    "composer/auth.json",
    "temporalio",
    "google-chrome",
    "chromium",
    "BraveSoftware",
    "microsoft-edge",
  ],
];

/** Variables that move one of these elsewhere. */
const POINTERS = [
  ...["SSH_AUTH_SOCK", "GNUPGHOME", "PASSWORD_STORE_DIR", "PGPASSFILE", "XAUTHORITY", "GH_CONFIG_DIR", "KUBECONFIG"],
  ...[
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "CLOUDSDK_CONFIG",
  ],
  ...["AZURE_CONFIG_DIR", "DOCKER_HOST", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "CONTAINER_HOST", "XDG_RUNTIME_DIR"],
];

/** /run holds the sockets of Docker, systemd and the desktop, each of which would start a program outside the fence. */
const OF_THE_SYSTEM = [
  ...(process.platform === "darwin" ? ["/var/run/docker.sock"] : ["/run", "/var/run", "/var/run/docker.sock"]),
  ...["/var/snap/lxd", "/var/lib/lxd", "/var/lib/incus", "/etc/shadow", "/etc/ssh", "/mnt/wsl/docker-desktop"],
];

/** What ordinary programs need from /run: name lookup, local databases, and NixOS's programs. */
const RUNNING_SERVICES = [
  ...["systemd/resolve", "resolvconf", "nscd", "postgresql", "mysqld", "redis"],
  ...["current-system", "opengl-driver"],
].map((name) => `/run/${name}`);

const configHome = (): string => process.env.XDG_CONFIG_HOME || path.join(os.homedir(), ".config");

export const cargoHome = (): string => process.env.CARGO_HOME || path.join(os.homedir(), ".cargo");

export function privatePaths(): string[] {
  const pointed = POINTERS.flatMap((name) => process.env[name]?.replace(/^unix:\/\//, "").split(":") ?? []);
  const homes = [...new Set([configHome(), path.join(os.homedir(), ".config")])];
  return [
    ...IN_HOME.map((name) => path.join(os.homedir(), name)),
    ...homes.flatMap((home) => IN_CONFIG.map((name) => path.join(home, name))),
    ...["credentials", "credentials.toml"].map((name) => path.join(cargoHome(), name)),
    ...pointed.filter((file) => path.isAbsolute(file) && !isWithin(file, os.homedir())),
    ...OF_THE_SYSTEM,
  ];
}

/** What stays in reach, though it lies in /run or /tmp. */
export function servicePaths(slot: string | undefined): string[] {
  const isService = (name: string): boolean =>
    /^\.s\.PGSQL\.\d+$|^(mysqlx?|redis|mongodb-\d+)\.sock$/.test(name) || (slot !== undefined && name.includes(slot));
  const inTmp = (bestEffort(() => fs.readdirSync("/tmp")) ?? []).filter(isService).map((name) => `/tmp/${name}`);
  return ["/etc/resolv.conf", ...RUNNING_SERVICES, ...inTmp];
}

/** Settings that tools need and that may hold a secret too, each with the variable that names another such file. */
export function mixedFiles(): [file: string, variable?: string][] {
  const { env } = process;
  const inHome = (name: string): string => path.join(os.homedir(), name);
  const others = [".netrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".bundle/config", ".gradle/gradle.properties"];
  const shells = [".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".config/fish/config.fish"];
  return [
    [env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? inHome(".npmrc"), "npm_config_userconfig"],
    [env.GIT_CONFIG_GLOBAL ?? inHome(".gitconfig"), "GIT_CONFIG_GLOBAL"],
    [env.PIP_CONFIG_FILE ?? path.join(configHome(), "pip/pip.conf"), "PIP_CONFIG_FILE"],
    ...[...others, ...shells, ".pip/pip.conf", ".m2/settings.xml"].map((name): [string] => [inHome(name)]),
    ...[...new Set([inHome(".cargo"), cargoHome()])].flatMap((home) =>
      ["config", "config.toml"].map((name): [string] => [path.join(home, name)]),
    ),
    ...["git/config", "uv/uv.toml", "pnpm/rc", "go/env"].map((name): [string] => [path.join(configHome(), name)]),
  ];
}

/**
 * An empty value for each withheld variable that a package manager's settings name, as in `_authToken=${NPM_TOKEN}`.
 * If it were unset, pnpm would ignore the whole file and Yarn would not start.
 */
export function emptiedVariables(root: string, env: Environment): Environment {
  const files = [root, os.homedir()].flatMap((folder) =>
    [".npmrc", ".yarnrc.yml"].map((name) => path.join(folder, name)),
  );
  const text = files.map((file) => bestEffort(() => readText(file))).join("\n");
  const named = [...text.matchAll(/\$\{(\w+)\}/g)].map(([, name = ""]) => name);
  return Object.fromEntries(named.filter((name) => process.env[name] && !env[name]).map((name) => [name, ""]));
}

const SECRET_KEY = String.raw`[\w.-]*(?:token|secret|passw(?:or)?d|passphrase|api_?key|access_key|_auth|AuthIdent|extraheader)[\w.-]*`;
/** A quoted or a bare value. One that a shell computes is left as it is, since cutting it could break the script. */
const VALUE = String.raw`(?:"[^"$\n]*"|'[^'\n]*'|(?:(?:authorization: *)?(?:basic|bearer) +)?[^\s"'$\x60;(){}]+(?=\s|;|$))`;
const ASSIGNED = new RegExp(
  String.raw`\b(${SECRET_KEY}["']?[ \t]*[=:][ \t]*|set +-\w+ +${SECRET_KEY} +|password[ \t]+)${VALUE}`,
  "gi",
);

/** The text of a settings file, with the values of its secrets left empty. */
export function withSecretsEmptied(text: string): string {
  return text
    .replace(/(?<=https?:\/\/)[^\s/@"']+@/g, "")
    .replace(/<(password|passphrase)>[^<]*</g, "<$1><")
    .replace(/^(BUNDLE_\w+__\w+: *)"[^"\n]*:[^"/\n]*"$/gm, '$1""')
    .replace(ASSIGNED, '$1""');
}
