// What foldloop knows about the programs that scripts call.
import path from "node:path";
import { PURPOSES, type Purpose } from "./project-files.ts";

export type Words = readonly string[];

const CHECKERS: Record<Purpose, string[]> = {
  types: ["tsc", "tsgo", "vue-tsc", "svelte-check", "tsd"],
  lint: ["eslint", "biome", "oxlint", "prettier", "dprint", "stylelint", "standard", "xo", "tslint", "markdownlint"],
  test: ["vitest", "jest", "mocha", "ava", "tap", "uvu", "jasmine", "karma"],
};
/** For these programs, the subcommand says whether they test or lint. */
const FRAMEWORKS = ["react-scripts", "craco", "react-app-rewired", "ng", "next", "vue-cli-service", "playwright"];
const KNOWN = new Set([...Object.values(CHECKERS).flat(), ...FRAMEWORKS]);
const WATCHERS = /^(nodemon|tsc-watch|chokidar|onchange|watch|watchexec|entr|ptw|pytest-watch|cargo-watch|gow)$/;
const PLAIN_W_WATCHES = /^(tsc|tsgo|vue-tsc|vitest|mocha|ava|tap|rollup|webpack|babel)$/;

/** The checking tool in a command, behind whatever wraps it (cross-env, c8, npx). */
export function toolOf(words: Words): string | undefined {
  const names = words.map((word) =>
    word.includes("node_modules/") ? path.posix.basename(word).replace(/\.[cm]?js$/, "") : word,
  );
  const known = names.find((name) => KNOWN.has(name));
  if (known) return known;
  if (words.includes("--test")) return "node";
  return words[words.indexOf("bun") + 1] === "test" && words.includes("bun") ? "bun" : undefined;
}

export function purposeOf(words: Words): Purpose | undefined {
  const tool = toolOf(words);
  if (tool === undefined) return undefined;
  if (tool === "node" || tool === "bun") return "test";
  if (FRAMEWORKS.includes(tool)) return (["test", "lint"] as const).find((purpose) => words.includes(purpose));
  return PURPOSES.find((purpose) => CHECKERS[purpose].includes(tool));
}

const has = (words: Words, pattern: RegExp): boolean => words.some((word) => pattern.test(word));
const toldNotToWatch = (words: Words): boolean => /--(no-watch|watch(All)?[= ]false)\b/.test(words.join(" "));

/** Whether the command watches files by default, and `CI=true` is enough to stop that. */
function watchesOutsideCi(words: Words): boolean {
  if (toldNotToWatch(words) || has(words, /^CI=(true|1)$/)) return false;
  const tool = toolOf(words) ?? "";
  if (tool === "vitest") return !has(words, /^(run|--run)$/);
  return /^(react-|craco)/.test(tool) && words.includes("test");
}

function watches(words: Words): boolean {
  const tool = toolOf(words) ?? "";
  if (toldNotToWatch(words)) return false;
  if (has(words, /^--(watch(All|-all)?(=true)?|watch-path.*|ui|looponfail)$/) || has(words, WATCHERS)) return true;
  if (words.includes("-w") && has(words, PLAIN_W_WATCHES)) return true;
  if (tool === "vitest") return words.includes("dev");
  if (tool === "karma") return !has(words, /^--single-?run(=true)?$/i);
  if (tool === "ng") return words.includes("test");
  return words.includes("cypress") && words.includes("open");
}

function rewrites(words: Words): boolean {
  if (has(words, /^--(fix(-unsafe)?|write|apply(-unsafe)?|update-?snapshots?|test-update-snapshots)(=true)?$/i)) {
    return true;
  }
  const tool = toolOf(words) ?? "";
  if (/^(jest|vitest|ava)$/.test(tool)) return has(words, /^(-u|--update)$/);
  if (tool === "vue-cli-service") return words.includes("lint") && !words.includes("--no-fix");
  if (has(words, /^(prettier|gofmt|gofumpt|goimports|shfmt)$/)) return words.includes("-w");
  const formats = /(^| )(black|isort|rustfmt|(ruff|go|cargo|deno|dprint) (format|fmt))( |$)/.test(words.join(" "));
  return formats && !has(words, /^--(check(-only)?|diff)$/);
}

export const PLACEHOLDER = "is a placeholder";

/** Why a command cannot be a rung, as the rest of a sentence. */
export function hazardOf(words: Words, inCi = false): string | undefined {
  if (words[0] === "echo") return has(words, /\bno tests?\b/i) ? PLACEHOLDER : undefined;
  if (words.join(" ").startsWith("yarn workspaces run ")) return "stops at the first red package";
  if (watches(words) || (!inCi && watchesOutsideCi(words))) return "runs in watch mode";
  return rewrites(words) ? "rewrites files" : undefined;
}

/** Adds a flag before any `--`, since what follows that belongs to another program. */
function withFlag(line: string, flag: string): string {
  return line.includes(flag.split("=")[0] ?? flag) ? line : line.replace(/( -- .*)?$/, ` ${flag}$1`);
}

/** One command of a known tool, changed so that it ends, edits nothing and reports every failure. */
export function safeForm(line: string, words: Words): string {
  if (words.includes("turbo")) return withFlag(line, "--continue");
  if (words.includes("lerna")) return withFlag(line, "--no-bail");
  if (words.includes("nx")) return line.replace(/\bnx affected /, "nx run-many ");
  if (words[0] === "pnpm" && has(words, /^(-r|--recursive|-F|--filter(=.*)?)$/) && !words.includes("--no-bail")) {
    return line.replace("pnpm", "pnpm --no-bail");
  }
  const tool = toolOf(words);
  if (tool === undefined) return line;
  if (tool === "prettier") return line.replace(/ (--write|-w)(?= |$)/, " --check");
  const watching = PLAIN_W_WATCHES.test(tool) ? "|-w" : "";
  const unwanted = `--(watch(All)?(?! false)|ui|fix|write|unsafe|apply(-unsafe)?|bail([= ]\\d+)?)${watching}`;
  const plain = line.replace(new RegExp(` (${unwanted})(?= |$)`, "g"), "");
  if (tool === "biome") return withFlag(plain, "--max-diagnostics=none");
  if (purposeOf(words) !== "test" || toldNotToWatch(words)) return plain;
  if (tool === "karma") return withFlag(plain, "--single-run");
  if (tool === "ng") return withFlag(plain, "--watch=false");
  if (!watchesOutsideCi(words)) return plain;
  return tool === "vitest" ? plain.replace(/\bvitest( watch| dev)?(?= |$)/, "vitest run") : `CI=true ${plain}`;
}

/** Caches that would let a tool skip work on the strength of another commit. */
export function cachesOf(words: Words): string[] {
  if (/^(tsc|tsgo|vue-tsc)$/.test(toolOf(words) ?? "")) return ["**/*.tsbuildinfo"];
  return toolOf(words) === "eslint" && words.includes("--cache") ? ["**/.eslintcache"] : [];
}
