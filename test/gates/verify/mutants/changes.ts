// The targets of a change that is written as one text.
import { chooseTargets } from "../../../../src/gates/verify/mutants/targets.ts";
import { grammarOf } from "../../../../src/system/syntax.ts";
import { builtParser } from "../../../support/syntax.ts";

const version = (path, text) => ({ path, text, mode: "100644", blob: "" });

/** Reads a change from one text, in which a line that starts with + is added and one that starts with - is removed. */
export function changed(path, diff) {
  const [old, next, hunks] = [[], [], []];
  let open = hunks.at(-1);
  for (const line of diff.split(/(?<=\n)/)) {
    const [sign, text] = /^[+-]/.test(line) ? [line[0], line.slice(1)] : ["", line];
    if (sign && !open) hunks.push({ oldStart: old.length + 1, start: next.length + 1, removed: [], added: [] });
    open = sign ? hunks.at(-1) : undefined;
    open?.[sign === "+" ? "added" : "removed"].push(text);
    if (sign !== "+") old.push(text);
    if (sign !== "-") next.push(text);
  }
  return { before: version(path, old.join("")), after: version(path, next.join("")), hunks };
}

export async function targetsOf(path, diff, options = {}) {
  const grammar = grammarOf(path);
  const parsers = new Map(grammar ? [[grammar, await builtParser(grammar)]] : []);
  return chooseTargets([changed(path, diff)], { parsers, tests: "", withMoved: false, ...options });
}
