// What a fenced process may reach, as plain data. bubblewrap.ts and seatbelt.ts each turn it into a command line.
import { isWithin } from "../system/paths.ts";
import type { Environment } from "../system/process.ts";

export interface PathRule {
  /** A real path. */
  path: string;
  /** `none`: what is there cannot be seen. */
  access: "none" | "read" | "write";
  /** What the process finds there in place of the real thing. Only bubblewrap can do this. */
  from?: string;
}

/** Everything can be read and nothing written, unless a rule says otherwise. The deepest rule counts, and of two the later. */
export interface Fence {
  rules: PathRule[];
  /** The process has only a loopback network of its own. */
  isOffline: boolean;
}

export function ruleFor(rules: readonly PathRule[], file: string): PathRule {
  const around = rules.filter((rule) => isWithin(rule.path, file));
  return around.reduce((best, rule) => (rule.path.length >= best.path.length ? rule : best), {
    path: "/",
    access: "read",
  });
}

/** Outer rules before inner ones, without those that change nothing. */
export function inOrder(rules: readonly PathRule[]): PathRule[] {
  const kept: PathRule[] = [];
  const latest = new Map(rules.map((rule) => [rule.path, rule]));
  for (const rule of [...latest.values()].sort((one, other) => one.path.length - other.path.length)) {
    const outer = ruleFor(kept, rule.path);
    // Below a stand-in folder, the real files are out of sight already.
    const isSame = outer.from ? rule.access === "none" : rule.access === outer.access;
    if (rule.from || !isSame) kept.push(rule);
  }
  return kept;
}

/** One operating system's way to confine a process. */
export interface Confiner {
  /** It can show a process another folder than the real one. */
  canSubstitute: boolean;
  /** The command line and environment that start `command` inside the fence. */
  wrap(
    fence: Fence,
    command: readonly string[],
    cwd: string,
    env: Environment,
  ): { command: string[]; env: Environment };
  /** What to do about a fence that did not start, given what it printed. */
  advise(output: string): string;
}
