// Finds the changed files that define a gate. A change that edits one may have weakened the check that it then passed.
import path from "node:path";
import type { Settings } from "../settings/schema.ts";
import { type ChangedFile, pathOf, pathsOf } from "./change.ts";
import { fieldsOf } from "./dependencies.ts";
import { type Classify, matcher } from "./test-files.ts";

const TOOL_SETTINGS = [
  ...["foldloop.yaml", "foldloop.local.yaml", "tsconfig*.json", "jsconfig.json", "turbo.json{,c}", "nx.json"],
  ...["{vitest,jest,playwright,cypress,eslint,ava,karma,stylelint,prettier}.{config,conf,workspace,setup}.*"],
  ...[".{eslint,mocha,nyc,c8,stylelint,prettier,oxlint}rc*", ".{eslint,prettier,stylelint}ignore", "biome.json{,c}"],
  ...["pnpm-workspace.yaml", ".npmrc", "bunfig.toml", "conftest.py", "sitecustomize.py", "{,.}pytest.{ini,toml}"],
  ...["tox.ini", "noxfile.py", "{,.}mypy.ini", "{,.}ruff.toml", ".flake8", "{,.}pylintrc", "pyrightconfig.json"],
  ...[".coveragerc", ".golangci.*", "{,.}clippy.toml", "{,.}rustfmt.toml", ".cargo/config{,.toml}", "nextest.toml"],
  ...[".rspec", ".rubocop*.yml", "phpunit.xml*", "phpstan*.neon*", ".pre-commit-config.yaml"],
];
const CI = [
  ...[".{github,gitea,forgejo}/{workflows,actions}", ".gitlab-ci.yml", ".gitlab/ci", ".circleci", ".buildkite", ".ci"],
  ...[".woodpecker*", ".drone.yml", ".travis.yml", "Jenkinsfile", "{azure,bitbucket}-pipelines.yml"],
];
export const definesGate = matcher([...TOOL_SETTINGS.map((name) => `**/${name}`), ...CI]);
/** A file that is committed here takes the place of an installed tool, or of the package manager that starts it. */
const replacesTool = matcher([
  "**/{node_modules,.venv,site-packages,.yarnrc*,.pnpmfile.*}",
  "**/.yarn/{releases,plugins}",
]);
const isFixture = matcher(["**/{fixtures,__fixtures__,testdata}"]);

/** Files that a command reads without naming them. */
const IMPLIED: [command: RegExp, file: RegExp][] = [
  [/\bg?make\b/, /(^|\/)(GNUm|[Mm])akefile$|\.mk$/],
  [/\bjust\b/, /(^|\/)\.?[Jj]ustfile$/],
  [/\btask\b/, /(^|\/)Taskfile\.ya?ml$/],
  [/\brake\b/, /(^|\/)Rakefile$/],
];

const PACKAGE_KEYS = ["jest", "mocha", "ava", "tap", "c8", "nyc", "eslintConfig", "eslintIgnore", "xo", "workspaces"];
const GATE_SCRIPT = /^(pre|post)?(test|lint|check|type-?check|types|verify|ci)\b/;
const SECTIONED = /(^|\/)(pyproject\.toml|setup\.cfg|Cargo\.toml)$/;
const GATE_SECTION =
  /^\[+(tool[.:])?(pytest|mypy|ruff|pyright|pylint|coverage|flake8|tox|ty|poe|(workspace\.)?lints|test|profile\.test)\b/;
const VITE = /(^|\/)vite\.config\.\w+$/;

const INTERPRETER = /^((ba|z|da)?sh|source|\.|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php)$/;
const WRAPPER = /^(\w+=.*|!|if|then|do|env|exec|time|npx|uv|poetry|run|cross-env)$/;
/** For these commands, `-f` and `-r` do not name a settings file. */
const PLAIN_COMMAND = /^(test|\[\[?|rm|cp|mv|mkdir|grep|wc|diff|cmp)$/;
const SETTINGS_FLAG = /^(-[cfpr]|--(config|config-file|project|require|import|rcfile))$/;

/** The files that a shell line runs or is configured by; not those that it merely checks. */
function filesNamedBy(line: string): string[] {
  return line.split(/&&|\|\||[;|\n()]/).flatMap((command) => {
    const all = command.replace(/(--[\w-]+)=/g, "$1 ").match(/"[^"]*"|'[^']*'|\S+/g) ?? [];
    const words = all.map((word) => word.replace(/^["']|["']$/g, ""));
    const [program = "", ...args] = words.slice(words.findIndex((word) => !WRAPPER.test(word)));
    const runsScript = INTERPRETER.test(path.basename(program)) && !args.some((arg) => /^(-m|--check)$/.test(arg));
    if (PLAIN_COMMAND.test(program)) return [];
    const settings = args.filter((_, index) => SETTINGS_FLAG.test(args[index - 1] ?? ""));
    const script = runsScript && args.find((arg) => !/^(-|run$)/.test(arg) && !settings.includes(arg));
    return [program, script || "", ...settings].filter(Boolean).map((file) => path.posix.normalize(file));
  });
}

export function scriptsOf(manifest = ""): Map<string, string> {
  return new Map(Object.entries(fieldsOf(fieldsOf(manifest).scripts)).map(([name, line]) => [name, String(line)]));
}

/** The scripts that these lines reach, through each other and through their `pre` and `post` hooks. */
function reachedScripts(lines: readonly string[], scripts: ReadonlyMap<string, string>): Set<string> {
  const reached = new Set<string>();
  const pending = [...lines];
  for (const line of pending) {
    const words = (line.match(/[\w:*.-]+/g) ?? []).map((word) => (word === "t" ? "test" : word));
    const calls = (name: string): boolean =>
      words.some((word) => word === name || (/:\*+$/.test(word) && name.startsWith(word.replace(/\*+$/, ""))));
    for (const [name, body] of scripts) {
      if (reached.has(name) || !(calls(name) || calls(name.replace(/^(pre|post)/, "")))) continue;
      reached.add(name);
      pending.push(body);
    }
  }
  return reached;
}

function changedInPackage({ before, after }: ChangedFile, lines: readonly string[]): string[] {
  // A new package brings its own scripts, and changes none.
  if (!before) return [];
  const [old, next] = [scriptsOf(before.text), scriptsOf(after?.text)];
  const defining = new Set([
    ...reachedScripts(lines, old),
    ...reachedScripts(lines, next),
    ...[...old.keys()].filter((name) => GATE_SCRIPT.test(name)),
  ]);
  const setting = (text: string | undefined, key: string): string => JSON.stringify(fieldsOf(text)[key]);
  return [
    ...[...defining].filter((name) => old.get(name) !== next.get(name)).map((name) => `scripts.${name}`),
    ...PACKAGE_KEYS.filter((key) => setting(before.text, key) !== setting(after?.text, key)),
  ];
}

/** The part of a multi-purpose file, such as pyproject.toml, that configures tests and linters. */
function gatePart(file: string, text = ""): string {
  if (VITE.test(file)) return /\btest\s*[:,]/.test(text) ? text : "";
  const sections = text.replace(/^\s*#.*$/gm, "").split(/^(?=\[)/m);
  const switches = text.match(/^(test|doctest|harness|autotests|default-members)\s*=.*$/gm) ?? [];
  const cargo = file.endsWith("Cargo.toml") ? switches : [];
  return [...sections.filter((section) => GATE_SECTION.test(section)), ...cargo].join("").replace(/\s+/g, "");
}

const VERSION = String.raw`["']?(?:v?\d+(?:\.\d+)*|[0-9a-f]{40})["']?(?:[ \t]+#.*)?[ \t\r]*$`;
/** An action, a CircleCI orb and a pre-commit hook. A called workflow is left out, since it holds the checks themselves. */
const PINNED = new RegExp(
  String.raw`^([ \t-]*(?:uses: +(?!\S*\.ya?ml@)\S+@|[\w-]+: +[\w-]+/[\w-]+@|rev: +))${VERSION}`,
  "gm",
);
const pinsVersions = (file: string): boolean => /\.ya?ml$/.test(file) && definesGate(file);

/** Whether only the versions of what a CI file uses have changed, which is an update of its dependencies. */
function onlyMovesVersions({ before, after }: ChangedFile): boolean {
  if (!before || !after || before.path !== after.path || !pinsVersions(after.path)) return false;
  return before.text !== after.text && before.text.replace(PINNED, "$1\0") === after.text.replace(PINNED, "$1\0");
}

/** Whether `changedGates` needs a file's text. */
export function mayHoldGateSettings(file: string): boolean {
  return mixesGateSettings(file) || pinsVersions(file);
}

function mixesGateSettings(file: string): boolean {
  return path.basename(file) === "package.json" || SECTIONED.test(file) || VITE.test(file);
}

export interface GateSources {
  settings: Pick<Settings, "verify" | "setup" | "up" | "down">;
  /** The project's own package.json at base, or "". */
  rootManifest: string;
  classify: Classify;
}

/** Each changed file that defines a gate. For package.json it also names the scripts and keys that changed. */
export function changedGates(
  files: readonly ChangedFile[],
  { settings, rootManifest, classify }: GateSources,
): string[] {
  const { verify, setup, up, down } = settings;
  const commands = [...verify.flatMap(({ run, only }) => [run, only]), setup, up, down].filter(
    (line) => line !== undefined,
  );
  // An install runs these scripts, and they could replace any tool.
  if (setup !== undefined) commands.push("install prepare");
  const scripts = scriptsOf(rootManifest);
  const lines = [...commands, ...[...reachedScripts(commands, scripts)].map((name) => scripts.get(name) ?? "")];
  const named = new Set(lines.flatMap(filesNamedBy));
  const implied = IMPLIED.filter(([command]) => lines.some((line) => command.test(line))).map(([, file]) => file);

  return files.flatMap((file) => {
    const name = pathOf(file);
    if (isFixture(name) || onlyMovesVersions(file)) return [];
    if (file.after && replacesTool(name)) return [name];
    if (path.basename(name) === "package.json") {
      const parts = changedInPackage(file, commands);
      return parts.length > 0 ? [`${name} (${parts.join(", ")})`] : [];
    }
    if (mixesGateSettings(name)) {
      return gatePart(name, file.before?.text) === gatePart(name, file.after?.text) ? [] : [name];
    }
    const isScript = (one: string): boolean => named.has(one) && (classify(one) !== "case" || /\.(ba)?sh$/.test(one));
    return pathsOf([file]).filter((one) => definesGate(one) || isScript(one) || implied.some((sign) => sign.test(one)));
  });
}
