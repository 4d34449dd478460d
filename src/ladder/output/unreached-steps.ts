// Finds the steps that a red command never reached. Its output cannot show them, but its text and its scripts can.
import { parse } from "shell-quote";
import { oneLine } from "../../system/text.ts";
import type { Gap } from "../reading.ts";
import { recipeAt, scriptsIn } from "./recipes.ts";
import type { EchoedScript, OutputSplitter } from "./splitter.ts";
import type { OutputStream } from "./stream.ts";

export const FORMATTER =
  /\b(?:prettier|black|isort|dprint|shfmt|rustfmt|cargo fmt|ruff format|go(?:fmt|fumpt|imports))\b/;

/** How a command names each tool, where that differs from the name that its reader gives it. */
const SPELLINGS: Record<string, RegExp> = {
  TAP: /--test\b|\b(?:tape?|bats|prove)\b/,
  "node:test": /--test\b/,
  "jest JSON": /\b(?:jest|vitest)\b/,
  JUnit: /\bjunit\b/,
  unittest: /\bunittest\b|\bmanage\.py test\b/,
  minitest: /\b(?:rake|rails|ruby)\b/,
  "test-unit": /\b(?:rake|ruby)\b/,
  tsc: /\b(?:tsc|tsgo)\b/,
  "go test": /\bgo test\b|\bgotestsum\b/,
  "cargo test": /\bcargo (?:\+\S+ )?test\b/,
  rustc: /\bcargo (?:\+\S+ )?(?:build|check|clippy|test)\b/,
  "format check": FORMATTER,
  "file list": FORMATTER,
  "file:line":
    /\b(?:gcc|g\+\+|cc|clang\S*|shellcheck|flake8|pylint|golangci-lint|staticcheck|go vet|go build|mypy|ruff)\b/,
};

export function unreachedSteps(command: string | undefined, splitter: OutputSplitter, root: string): Gap | undefined {
  const lines = [
    ...(command === undefined ? [] : [{ command, streams: splitter.streams }]),
    ...splitter.echoes.map((echo) => ({ command: echo.command, streams: [echo.stream] })),
  ];
  const scripts = lines.flatMap(({ command, streams }) =>
    scriptsIn(command, root, streams[0]?.scope ?? "").map((script) => ({ command: script, streams })),
  );
  for (const line of [...lines, ...scripts]) {
    const gap = inChain(line.command, line.streams, splitter.echoes) ?? inMake(line.command, splitter.make);
    if (gap) return gap;
    if (/--continue[= ]dependencies-successful/.test(line.command)) {
      return { why: "turbo skips what depends on a red task", fix: "use `--continue=always`" };
    }
    const flag = /(?:^| )(--bail(?:[= ]1)?|--?failfast|--fail-fast)(?= |$)(?! [\dn])/.exec(line.command)?.[1];
    if (flag && line.streams.some((stream) => stream.failureCount() > 0)) {
      return { why: "it stops at the first failure", fix: `remove \`${flag}\`` };
    }
  }
  return inRecipes(splitter, root);
}

/** Even with `-k`, make leaves a recipe at its first red line. */
function inRecipes({ make, streams, echoes }: OutputSplitter, root: string): Gap | undefined {
  for (const stop of make.stops) {
    const { commands, failed } = recipeAt(root, stop);
    const gap = inChain(failed === undefined ? commands.join(" && ") : (commands[failed] ?? ""), streams, echoes);
    const left = failed === undefined ? [] : commands.slice(failed + 1).filter(isRealStep);
    if (left.length > 0) {
      const why = `make gave up on \`${oneLine(stop.target, 80)}\`, so \`${oneLine(left.join("; "), 80)}\` never ran`;
      return { why, fix: "give each step of that target a rung of its own", stepsLeft: left.length };
    }
    if (gap) return gap;
  }
  return undefined;
}

function isRealStep(step: string): boolean {
  return !/^(?:$|#|(?:echo|printf|true|rm|cd|exit|popd)\b)/.test(step);
}

/**
 * Jest, mocha and node:test do not announce their start, so a line that a test prints early can look like another
 * tool's error. This discards such errors where the command shows that no other tool can have failed first.
 */
export function discardTestOutput(command: string | undefined, { streams, echoes }: OutputSplitter): void {
  for (const stream of streams) {
    const own = echoes.filter((echo) => echo.stream === stream);
    const line =
      stream === streams[0] && command !== undefined ? command : own.length === 1 ? own[0]?.command : undefined;
    const steps = line === undefined ? [] : flattened(line, own, 4);
    const last = steps.at(-1) ?? "";
    const runner = stream.runs().find((run) => run.tests && run.finished && invokes(last, run.tool, [], 0));
    if (runner) stream.keepOnly((run) => run.tests && (steps.length > 1 || invokes(last, run.tool, [], 0)));
  }
}

/** The steps of a command in which each must succeed for the next to run; none for any other command. */
function flattened(command: string, echoes: readonly EchoedScript[], depth: number): string[] {
  const [chain = [], ...others] = chainsOf(command).filter((steps) => steps.length > 0);
  if (others.length > 0 || /\bsh -c|concurrently|run-[ps]|npm-run-all/.test(command)) return [];
  const echo = depth > 0 ? echoOf(chain.at(-1) ?? "", echoes) : undefined;
  if (!echo) return chain;
  const inner = flattened(echo.command, echoes, depth - 1);
  return inner.length > 0 ? [...chain.slice(0, -1), ...inner] : [];
}

function echoOf(step: string, echoes: readonly EchoedScript[]): EchoedScript | undefined {
  const script = /\b(?:npm|pnpm|yarn|bun) (?:run(?:-script)? )?(?:-\S+ )*([\w:.-]+)/.exec(step)?.[1];
  return echoes.find((echo) => echo.script === script);
}

function inChain(command: string, streams: readonly OutputStream[], echoes: readonly EchoedScript[]): Gap | undefined {
  if (!command.includes("&&")) return undefined;
  const runs = streams.flatMap((stream) => stream.runs());
  const red = new Set(runs.filter((run) => run.failures.length > 0).map((run) => run.tool));
  for (const steps of chainsOf(command)) {
    const reached = [...red].map((tool) => {
      const running = steps.flatMap((step, index) => (invokes(step, tool, echoes, 4) ? [index] : []));
      const times = runs.filter((run) => run.tool === tool).length;
      return running[Math.min(times, running.length) - 1] ?? -1;
    });
    const last = Math.max(-1, ...reached);
    const left = steps.slice(last + 1).filter(isRealStep);
    if (last >= 0 && left.length > 0) {
      const why = `\`${oneLine(steps[last] ?? "", 80)}\` failed, so \`${oneLine(left.join(" && "), 80)}\` never ran`;
      return { why, fix: "give each step of the `&&` a rung of its own", stepsLeft: left.length };
    }
  }
  return undefined;
}

/** The steps of each `a && b` in a shell line. */
function chainsOf(command: string): string[][] {
  const chains: string[][][] = [[[]]];
  try {
    for (const token of parse(command.replaceAll("\n", " ; "), (name) => `$${name}`)) {
      const chain = chains.at(-1);
      if (typeof token === "string") chain?.at(-1)?.push(token);
      else if ("pattern" in token) chain?.at(-1)?.push(token.pattern);
      else if ("op" in token && token.op === "&&") chain?.push([]);
      else if ("op" in token && [";", "||", "&"].includes(token.op)) chains.push([[]]);
    }
  } catch {
    return [];
  }
  return chains.map((chain) => chain.map((words) => words.join(" ")).filter(Boolean));
}

function invokes(step: string, tool: string, echoes: readonly EchoedScript[], depth: number): boolean {
  const echo = depth > 0 ? echoOf(step, echoes) : undefined;
  if (echo) return invokes(echo.command, tool, echoes, depth - 1);
  return SPELLINGS[tool]?.test(step) ?? step.split(/[\s/]+/).includes(tool);
}

/** Without `-k`, make stops at a red target, so any that was to come after it never ran. */
function inMake(command: string, make: OutputSplitter["make"]): Gap | undefined {
  const words = /(?:^|[\s;&])g?make\b([^;&|]*)/.exec(command)?.[1]?.trim().split(/\s+/);
  const target = make.failed.at(-1);
  if (!words || target === undefined || make.keptGoing) return undefined;
  if (words.some((word) => /^(?:-[a-z]*k[a-z]*|--keep-going)$/.test(word))) return undefined;
  if (words.findLast((word) => !/^-|=|^\d*>/.test(word)) === target) return undefined;
  return { why: `make stopped at \`${oneLine(target, 80)}\``, fix: "add `-k` to make" };
}
