// A format check that is red would keep the rest of `prettier -c . && npm test` from ever running. So the command
// runs again without that step, and the two runs make one reading.
import fs from "node:fs";
import path from "node:path";
import { scriptsOf } from "../../diff/gate-files.ts";
import type { Slot } from "../../jobs/pool.ts";
import { commandsOf, type Package, splitLine } from "../../settings/detect/scripts.ts";
import { bestEffort } from "../../system/cache.ts";
import { readText, writeAtomic } from "../../system/files.ts";
import type { Environment } from "../../system/process.ts";
import { shellWord } from "../../system/text.ts";
import { FORMATTER } from "../output/unreached-steps.ts";
import { isAboutFormat } from "../readers/formatters.ts";
import type { Reading } from "../reading.ts";
import { cannotRun } from "../runs.ts";

/** Runs a shell line, with these variables added, and reads what it printed. */
type RunLine = (line: string, variables: Environment) => Promise<Reading>;

function packageIn(folder: string): Package {
  const manifest = bestEffort(() => readText(path.join(folder, "package.json"))) ?? "{}";
  return { dir: ".", manifest, scripts: scriptsOf(manifest), dependencies: new Set(), members: [], isWorkspace: false };
}

/** The format checks that have another step after them, in the order in which they run. */
function formatSteps(line: string, pack: Package): string[] {
  const isFormatter = (program: string): boolean => FORMATTER.test(program) || /\bbiome\b/.test(program);
  return commandsOf(line, pack)
    .slice(0, -1)
    .filter((words) => isFormatter(words.slice(0, 4).join(" ")))
    .map((words) => words.join(" "));
}

function without(skipped: readonly string[], line: string): string {
  const isSkipped = (step: string): boolean => {
    const { commands, operators } = splitLine(step);
    return operators.length === 0 && skipped.includes(commands[0]?.join(" ") ?? "");
  };
  return line
    .split("&&")
    .map((step) => (isSkipped(step) ? " true " : step))
    .join("&&");
}

/**
 * A shell for npm, pnpm and yarn that skips these steps. Unlike an edit of package.json, it leaves the commit as it is.
 */
function scriptShell(skipped: readonly string[], { scripts }: Package): string {
  const cases = [...scripts.values()].flatMap((script) => {
    const rest = without(skipped, script);
    if (rest === script) return [];
    // A script's arguments follow its text, and belong to its last step.
    const tail = rest.endsWith(" true ") ? "" : "*";
    return `${shellWord(script)}${tail}) old=${shellWord(script)}; exec sh -c ${shellWord(rest)}"\${2#"$old"}" ;;\n`;
  });
  return `#!/bin/sh\ncase "$2" in\n${cases.join("")}esac\nexec sh "$@"\n`;
}

function endedAtFormat(reading: Reading): boolean {
  const { exitCode, failures, parts } = reading;
  const isAllFormat = failures.length > 0 && failures.every(isAboutFormat);
  return exitCode !== 0 && isAllFormat && !parts.some(({ tests }) => tests) && cannotRun(reading) === undefined;
}

/**
 * Merges the two runs. The exit code is that of the later steps, since for an unknown tool nothing else can be
 * compared.
 */
function joined(format: Reading, rest: Reading): Reading {
  const known = new Set(rest.failures.map(({ id }) => id));
  const parts = format.parts.filter(({ id }) => !rest.parts.some((part) => part.id === id));
  const isSilent = rest.exitCode !== 0 && rest.failures.length === 0 && rest.testsRun !== 0;
  return {
    ...rest,
    tools: [...new Set([...format.tools, ...rest.tools])],
    failures: [...format.failures.filter(({ id }) => !known.has(id)), ...rest.failures],
    parts: [...parts, ...rest.parts],
    unexplained: isSilent && rest.unexplained.length === 0 ? ["a step after the format check"] : rest.unexplained,
  };
}

/** Runs a line to its end, past any format checks that are red. */
export async function runPastFormat(slot: Slot, line: string, run: RunLine): Promise<Reading> {
  let last = await run(line, {});
  if (!endedAtFormat(last)) return last;
  const pack = packageIn(slot.worktree.path);
  const shell = path.join(slot.scratch, "script-shell");
  const skipped: string[] = [];
  let whole = last;
  for (const step of formatSteps(line, pack)) {
    skipped.push(step);
    writeAtomic(shell, scriptShell(skipped, pack));
    fs.chmodSync(shell, 0o755);
    last = await run(without(skipped, line), { npm_config_script_shell: shell });
    whole = joined(whole, last);
    if (!endedAtFormat(last)) break;
  }
  return whole;
}
