// Turns one package.json script into rungs: as it is where that is safe, else as the commands that it stands for.
import { shellWord } from "../../system/text.ts";
import { type Manager, runScript } from "./managers.ts";
import { callsOf, commandsOf, fansOut, hooksOf, type Package, splitLine } from "./scripts.ts";
import type { Check, Purpose } from "./survey.ts";
import { coldOf, hazardOf, mend, purposeOf, toolOf, type Words } from "./tools.ts";

export interface Owner {
  pack: Package;
  manager: Manager;
}

/** A step of an `a && b` chain: another script, or a command as it was written. */
type ScriptPart = { script: string } | { line: string; words: Words };

const lineOf = (step: ScriptPart, { manager }: Owner): string =>
  "script" in step ? runScript(manager, shellWord(step.script)) : step.line;

export function hazardIn(line: string, pack: Package | undefined, inCi = false): string | undefined {
  return commandsOf(line, pack)
    .map((words) => hazardOf(words, inCi))
    .find(Boolean);
}

/** Undefined where the script is anything but a plain chain. */
function stepsOf(script: string, { pack }: Owner): ScriptPart[] | undefined {
  const text = pack.scripts.get(script) ?? "";
  const { commands, operators } = splitLine(text);
  const lines = text.split("&&").map((line) => line.trim());
  const isChain = operators.every((operator) => operator === "&&") && lines.length === commands.length;
  // Variables such as $npm_package_name exist only inside a script.
  if (!isChain || /[$`\n]/.test(text)) return undefined;
  const body = commands.flatMap((words, index): ScriptPart[] => {
    const calls = callsOf(words, pack);
    const isPlain = /^(npm|pnpm|yarn|bun|run-[sp]|npm-run-all2?)$/.test(words[0] ?? "");
    const hasArguments = calls.some(({ args }) => args.length > 0) || words.includes("--");
    return calls.length > 0 && isPlain && !hasArguments ? calls : [{ line: lines[index] ?? "", words }];
  });
  const { before, after } = hooksOf(script, pack);
  const hook = (name: string): ScriptPart => ({ script: name });
  return [...before.map(hook), ...body, ...after.map(hook)];
}

/** A command as it runs outside a script, which has no node_modules/.bin on its PATH. */
function outsideScript(line: string, { exec }: Manager): string {
  const [, variables = "", command = ""] = /^((?:\w+=(?:"[^"]*"|'[^']*'|[^\s"'])* +)*)(.*)$/s.exec(line) ?? [];
  const isOnPath = /^((node|npm|npx|pnpm|yarn|bunx?) |[\w.-]*\/)/.test(command);
  return isOnPath ? line : `${variables}${exec} ${command}`;
}

/** Only where a script adds nothing to its runner is a quick form sure to run the same tests in the same way. */
function quickForm(commands: Words[], manager: Manager): string | undefined {
  const line = commands.length === 1 ? commands[0]?.join(" ") : "";
  if (/^(npx |bunx |pnpm exec |yarn (-s|run) )?vitest (run|--run)$/.test(line ?? "")) {
    return `${manager.exec} vitest run {files}`;
  }
  if (/^(npx |bunx |pnpm exec |yarn (-s|run) )?jest( --ci)?$/.test(line ?? "")) {
    return `${manager.exec} jest --runTestsByPath {files}`;
  }
  return line === "node --test" ? "node --test {files}" : undefined;
}

/** A check for a shell line, unless it would hang or edit files. */
export function checkOf(run: string, purpose: Purpose, { pack, manager }: Owner): Check | undefined {
  if (hazardIn(run, pack, true)) return undefined;
  const commands = commandsOf(run, pack);
  const cold = [...new Set(commands.flatMap(coldOf))];
  return {
    purpose,
    run: hazardIn(run, pack) ? `CI=true ${run}` : run,
    label: commands.map(toolOf).findLast(Boolean),
    only: quickForm(commands, manager),
    cold: purpose === "test" ? [] : cold,
  };
}

/** The purpose of a step that checks and leaves nothing for a later step to use. */
function solePurpose(step: ScriptPart, owner: Owner, ofScript: Purpose): Purpose | undefined {
  const commands = commandsOf(lineOf(step, owner), owner.pack);
  const mayBuild = (words: Words): boolean => /tsc|tsgo/.test(toolOf(words) ?? "") && !words.includes("--noEmit");
  if (ofScript === "test" && commands.some(mayBuild)) return undefined;
  const purposes = commands.map(purposeOf);
  if (!purposes.every(Boolean)) return undefined;
  return purposes.includes("test") ? "test" : purposes[0];
}

function isFormatCheck(step: ScriptPart, owner: Owner): boolean {
  const tools = commandsOf(lineOf(step, owner), owner.pack).map(toolOf);
  return tools.length > 0 && tools.every((tool) => tool === "prettier" || tool === "dprint");
}

/** It runs outside its script as it does inside: it is Node, a script or a program that the project installs. */
function isPortable(step: ScriptPart, { pack }: Owner): boolean {
  const [program = ""] = "script" in step ? ["node"] : step.words;
  return program === "node" || pack.dependencies.has(program);
}

function checksOfStep(step: ScriptPart, purpose: Purpose, owner: Owner, seen: readonly string[]): Check[] | undefined {
  if ("script" in step) return checksOfScript(step.script, purpose, owner, seen);
  const calls = callsOf(step.words, owner.pack);
  if (calls.length === 0 && !fansOut(step.words) && toolOf(step.words) === undefined) return undefined;
  const line = calls.length > 0 ? step.line : mend(step.line, step.words);
  const check = checkOf(outsideScript(line, owner.manager), purpose, owner);
  return check && [check];
}

/** Undefined where no safe form of the script is known. */
export function checksOfScript(
  script: string,
  purpose: Purpose,
  owner: Owner,
  seen: readonly string[] = [],
): Check[] | undefined {
  if (seen.includes(script)) return undefined;
  const whole = lineOf({ script }, owner);
  const asItIs = checkOf(whole, purpose, owner);
  const steps = stepsOf(script, owner) ?? [];
  const purposes = steps.map((step) => solePurpose(step, owner, purpose));
  // In a chain a red first tool hides the rest, so tools that do not need each other get a rung each.
  const splits = steps.length > 1 && purposes.every(Boolean);
  // No step needs a format check before it, whatever the others are.
  const isApart = steps.map((step) => splits || (steps.length > 1 && isFormatCheck(step, owner)));
  const parts = steps.map((step, index) =>
    checksOfStep(step, (isApart[index] && purposes[index]) || purpose, owner, [...seen, script]),
  );
  const apart = parts.filter((_, index) => isApart[index]).flatMap((part) => part ?? []);
  if (!splits && apart.length > 0) {
    const rest = steps.flatMap((step, index) => {
      if (isApart[index]) return [];
      return parts[index]?.map(({ run }) => run) ?? outsideScript(lineOf(step, owner), owner.manager);
    });
    const check = checkOf(rest.join(" && "), purpose, owner);
    if (check && steps.every((step, index) => parts[index] || isPortable(step, owner))) return [...apart, check];
  }
  if (steps.length === 0 || parts.includes(undefined)) return asItIs && [asItIs];
  const checks = parts.flatMap((part) => part ?? []);
  const unchanged = steps.map((step) => outsideScript(lineOf(step, owner), owner.manager));
  if (!splits && checks.every(({ run }, index) => run === unchanged[index])) return asItIs && [asItIs];
  if (splits || steps.length === 1) return checks;
  return [{ purpose, run: checks.map(({ run }) => run).join(" && "), label: checks.at(-1)?.label }];
}
