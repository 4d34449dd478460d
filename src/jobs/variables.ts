// The person's variables that change what is installed or measured.

import path from "node:path";
import { isFile } from "../system/files.ts";
import { realPath } from "../system/paths.ts";
import type { Environment } from "../system/process.ts";
import { hash } from "../system/text.ts";

/** Each of these, when it is set, makes an installer leave out dev dependencies. */
const NO_DEV =
  /^((p?npm|yarn)_(config_)?(production|prod|only|dev)|UV_NO_(DEV|DEFAULT_GROUPS)|COMPOSER_NO_DEV|BUNDLE_ONLY)$/i;
/**
 * Each of these lists groups to leave out.
 * Only the groups for development are put back, since others may not install here.
 */
const LEFT_OUT = /^(p?npm_config_omit|BUNDLE_WITHOUT|UV_NO_GROUP)$/i;
const FOR_DEVELOPMENT = /^(dev|development|tests?|testing|lint)$/;

function withoutOmissions(env: Environment): Environment {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value = ""]) => {
      if (!LEFT_OUT.test(name)) return NO_DEV.test(name) ? [] : [[name, value]];
      const others = value.split(/[\s:,]+/).filter((group) => group && !FOR_DEVELOPMENT.test(group));
      const separator = name.startsWith("BUNDLE") ? ":" : name.startsWith("UV") ? " " : "\n\n";
      return others.length > 0 ? [[name, others.join(separator)]] : [];
    }),
  );
}

/** npm's `include` wins over every `omit`, also one in ~/.npmrc. */
const NODE_DEV = { npm_config_include: "dev", YARN_PRODUCTION: "false" };

/** For rungs and agents. Their tests see the person's NODE_ENV, but an install of theirs must not prune packages. */
export function withDevDependencies(env: Environment): Environment {
  return { ...(env.NODE_ENV === "production" && NODE_DEV), ...withoutOmissions(env) };
}

/** Only the command itself can ask `setup` to leave dev dependencies out. */
export function forSetup(env: Environment, line: string): Environment {
  const kept = Object.entries(withoutOmissions(env)).filter(
    ([name, value]) => !(name === "NODE_ENV" && value === "production"),
  );
  return { ...(!/--omit[= ]dev|--prod|--only[= ]prod|NODE_ENV=/.test(line) && NODE_DEV), ...Object.fromEntries(kept) };
}

const FOR_INSTALLERS =
  /^((NODE|P?NPM|YARN|BUN|COREPACK|UV|PIP|PIPENV|POETRY|PDM|CONDA|PYENV|CARGO|RUSTUP|BUNDLE|GEM|RBENV|COMPOSER|MIX|GRADLE|MAVEN|JAVA|ASDF|CGO)_\w+|(PYTHON|RUBY|RUST)\w+|GO(FLAGS|OS|ARCH|PATH|WORK|TOOLCHAIN|MODCACHE)|\w+_ENV|CC|CXX|\w+FLAGS|\w*SKIP\w*)$/i;
const RUNTIMES = ["node", "python3", "python", "ruby", "go", "cargo", "java", "php"];

/** These differ from one terminal or launch to the next, and say nothing about the project. */
const OF_THE_SESSION =
  /^(_|_?OLDPWD|PWD|SHLVL|PS\d|COLUMNS|LINES|COLORTERM|COLORFGBG|LS_COLORS|STY|WINDOW(ID)?|GPG_TTY|SECURITYSESSIONID|INVOCATION_ID|JOURNAL_STREAM|(VISUAL|(GIT_)?EDITOR|PAGER)|(TERM|TMUX|ZELLIJ|ITERM|KITTY|WEZTERM|ALACRITTY|GHOSTTY|KONSOLE|GNOME_TERMINAL|WT|VSCODE|SSH|XDG_SESSION|XPC|DBUS|STARSHIP|ATUIN|DIRENV|FNM|__\w*|FOLDLOOP|CLAUDE)(_\w+)?)$/;

const sorted = (env: Environment, counts: (name: string) => boolean): unknown[] =>
  Object.keys(env)
    .filter(counts)
    .sort()
    .map((name) => [name, env[name]]);

/** Version managers put a new link on PATH for each shell. */
const foldersOn = ({ PATH = "" }: Environment): string[] => [
  ...new Set(PATH.split(":").map((folder) => (path.isAbsolute(folder) ? realPath(folder) : folder))),
];

/** A hash of what in the environment may change what `setup` installs. */
export function installKey(env: Environment, line: string): string {
  const folders = foldersOn(env);
  const named = new Set(line.match(/(?<=\$\{?)\w+/g));
  return hash(
    sorted(env, (name) => FOR_INSTALLERS.test(name) || named.has(name)),
    RUNTIMES.map((name) => folders.map((folder) => path.join(folder, name)).find((file) => isFile(file, "run"))).map(
      (file) => file && realPath(file),
    ),
    process.version,
  );
}

/** A hash of what in the environment may change a rung's result. A test can read any variable. */
export function measureKey(env: Environment): string {
  return hash(
    sorted(env, (name) => name !== "PATH" && !OF_THE_SESSION.test(name)),
    foldersOn(env),
  );
}
