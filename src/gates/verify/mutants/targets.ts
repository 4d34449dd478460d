// Chooses what to break in a change, how much each place matters, and the order in which to try them.
import type { Version } from "../../../diff/change.ts";
import { readRust } from "../../../diff/rust-source.ts";
import { isSource } from "../../../diff/test-files.ts";
import { type Grammar, grammarOf, type Parse } from "../../../system/syntax.ts";
import {
  changedLines,
  type FileHunks,
  type Hunk,
  type Line,
  lineStarts,
  withHunkReverted,
  withoutLayout,
} from "./hunks.ts";
import type { Edit } from "./languages/language.ts";
import { findSites, LANGUAGES, type ParsedFile, type Site } from "./sites.ts";

export interface Mutant {
  /** What was done to the code, in words that follow "when": "its condition is reversed". */
  how: string;
  /** The whole file. It is made late, since most of a large change's mutants are never run. */
  text(): string;
}

/** `result`: what a new function returns. `new`: another line of one. `minor`: wiring, or a path for errors. */
export type Importance = "result" | "new" | "edit" | "minor";

/** Changed lines that one mutant stands for. */
export interface Target {
  file: Version;
  lines: number[];
  /** The first of them. */
  code: string;
  /** Its file and function. */
  group: string;
  importance: Importance;
  /** It is the result, or the whole effect, of a new function that the new tests name. */
  isSubject: boolean;
  /** The change only takes lines out here, and `lines` has the place. */
  isRemoval?: true;
  /** Its offset in the file, where it may lie in another's branch. */
  start?: number;
  /** For a condition or a case, the offsets between which its branch lies. */
  branch?: [number, number];
  /** The first that compiles decides. */
  mutants: Mutant[];
  effects?: { skipped: Mutant; discarded: Mutant };
}

export interface TargetOptions {
  parsers: ReadonlyMap<Grammar, Parse>;
  /** The text of the change's new and edited tests. */
  tests: string;
  /** Lines that only moved count too, as they do in a refactor. */
  withMoved: boolean;
}

const LARGEST_FILE = 1_000_000;
const NO_BEHAVIOUR = /\.(d\.[cm]?ts|pyi|s?css|less)$/;
const BESIDE_THE_PRODUCT =
  /(^|\/)(dist|vendor|third_party|node_modules)\/|^(docs?|examples?|bench(es|marks?)?)\/|\.(min|config)\.\w+$|\.pb\.go$|_pb2\.py$|^setup\.py$/;

/** Examples, settings and build output are broken only where the change has no other source. */
export function filesToBreak<File extends Pick<FileHunks, "after">>(files: readonly File[]): File[] {
  const isBreakable = ({ path, mode, text }: Version): boolean =>
    mode.startsWith("100") &&
    isSource(path) &&
    !NO_BEHAVIOUR.test(path) &&
    text.length < LARGEST_FILE &&
    !text.includes("\uFFFD");
  const source = files.filter(({ after }) => after && isBreakable(after));
  const product = source.filter(({ after }) => !BESIDE_THE_PRODUCT.test(after?.path ?? ""));
  return product.length > 0 ? product : source;
}

const HOW: Record<Site["role"], string> = {
  result: "it returns another value",
  value: "it has another value",
  part: "it has another value",
  condition: "its condition is reversed",
  case: "its case never matches",
  loop: "its loop never runs",
  statement: "it is left out",
  error: "the error is never raised",
};

const wordsIn = (text: string): Set<string> =>
  new Set(text.match(/[\w$]+[?!]?|[\w$]+/g)?.flatMap((word) => [word, word.replace(/[?!]$/, "")]));
const covers = (start: number, lines: readonly string[], line: number): boolean =>
  line >= start && line < start + lines.length;
export const UNDONE = "this part of the change is undone";
const revertOf = (file: Version, hunk: Hunk): Mutant => ({
  how: UNDONE,
  text: () => withHunkReverted(file.text, hunk),
});

function hunkTarget(file: Version, hunk: Hunk): Target {
  const { start, added, removed } = hunk;
  return {
    file,
    lines: added.length > 0 ? added.map((_, index) => start + index) : [start],
    code: (added.length > 0 ? added : removed).find((line) => line.trim()) ?? "",
    group: `${file.path}:${start}`,
    importance: added.length > 5 ? "new" : "edit",
    isSubject: false,
    ...(added.length === 0 && { isRemoval: true }),
    mutants: [revertOf(file, hunk)],
  };
}

export const SAYS_NOTHING = /^\s*($|\/\/|\/?\*|#(\s|include|$)|--|(import|using|use|package)\s|[{}();\s]+$)/;

/** In a language with no parser, each hunk is undone. Undoing a whole new file would only show that tests load it. */
function unparsedTargets(file: FileHunks, after: Version, changed: readonly Line[]): Target[] {
  const lines = new Set(changed.filter(({ text }) => !SAYS_NOTHING.test(text)).map(({ text }) => text));
  const hunks = file.before ? file.hunks : [];
  return hunks
    .filter(({ added, removed }) => [...added, ...removed].some((text) => lines.has(text)))
    .map((hunk) => hunkTarget(after, hunk));
}

/** The numbers of the lines, without those of the tests that a Rust file holds. */
function codeLines(lines: readonly Line[], { path, text }: Version, parse: Parse): Set<number> {
  const lineAt = (index: number): number => text.slice(0, index).split("\n").length;
  const tests = path.endsWith(".rs")
    ? readRust(parse, text).items.map(({ start, end }) => [lineAt(start), lineAt(end)])
    : [];
  return new Set(
    lines.map(({ number }) => number).filter((line) => !tests.some(([from = 0, to = 0]) => line >= from && line <= to)),
  );
}

/** Whether a removed line only set a variable that the file used and no longer has. Nothing would read it if it came back. */
function setsRetiredName(line: string, before: string, after: string): boolean {
  const name = /^\s*(?:(?:const|let|var) |self\.|this\.|@)?([\w$]+) ?[-+:]?= ?[^=(][^(]*$/.exec(line)?.[1];
  return name !== undefined && wordsIn(before.replace(line, "")).has(name) && !wordsIn(after).has(name);
}

/** Leaves out the pieces of an edited line that are as they were, such as the `if (a)` of `if (a) return b`. */
function withoutUnchanged(sites: readonly Site[], old: readonly Site[], hunks: readonly Hunk[]): Site[] {
  const bare = ({ code }: Site): string => withoutLayout(code);
  const isAsItWas = (site: Site): boolean => {
    const [line = 0] = site.lines;
    const hunk = hunks.find(({ start, added }) => covers(start, added, line));
    // Otherwise it is not known which line replaces which, and a new `return true` would pass for an old one.
    if (!hunk || site.lines.length > 1 || hunk.added.length !== hunk.removed.length) return false;
    const alike = (all: readonly Site[], at: number): number =>
      all.filter((one) => one.lines[0] === at && bare(one) === bare(site)).length;
    return alike(sites, line) <= alike(old, line - hunk.start + hunk.oldStart);
  };
  const unchanged = new Set(sites.filter(isAsItWas));
  // Where every piece of a line is as it was, the change is in how they are put together.
  const edited = new Set(sites.flatMap((site) => (unchanged.has(site) ? [] : site.lines)));
  return sites.filter((site) => !unchanged.has(site) || !edited.has(site.lines[0] ?? 0));
}

interface Parsed {
  file: FileHunks;
  after: Version;
  grammar: Grammar;
  parse: Parse;
  sites: Site[];
  newFunctions: ParsedFile["functions"];
  /** Hunks that only take statements out of a function that stays. */
  deletions: Hunk[];
}

function parseChange(
  file: FileHunks,
  after: Version,
  grammar: Grammar,
  parse: Parse,
  added: Line[],
  removed: Line[],
): Parsed {
  const language = LANGUAGES[grammar];
  const lines = codeLines(added, after, parse);
  const { sites, functions } = findSites(parse, language, after.text, lines);
  const old = file.before && findSites(parse, language, file.before.text, codeLines(removed, file.before, parse));
  const count = (some: Parsed["newFunctions"], name: string): number => some.filter((one) => one.name === name).length;
  const newFunctions = functions.filter(
    ({ name, line }) => lines.has(line) && count(functions, name) > count(old?.functions ?? [], name),
  );
  const takesOut = ({ oldStart, removed: gone }: Hunk, { lines: [line = 0], owner }: Site): boolean =>
    covers(oldStart, gone, line) &&
    owner !== undefined &&
    count(functions, owner.name) > 0 &&
    !setsRetiredName(gone[line - oldStart] ?? "", file.before?.text ?? "", after.text);
  const deletions = file.hunks.filter(
    (hunk) => hunk.added.length === 0 && old?.sites.some((site) => takesOut(hunk, site)),
  );
  return {
    file,
    after,
    grammar,
    parse,
    sites: withoutUnchanged(sites, old?.sites ?? [], file.hunks),
    newFunctions,
    deletions,
  };
}

function parsedTargets(parsed: Parsed, newNames: ReadonlySet<string>, tested: ReadonlySet<string>): Target[] {
  const { file, after, grammar, sites, newFunctions } = parsed;
  const { complete = String } = LANGUAGES[grammar];
  const source = after.text.split("\n");
  const isScript = /^#!|\b(process\.argv|sys\.argv|ARGV)\b/.test(after.text);
  const mutant = (how: string, { start, end, text }: Edit): Mutant => ({
    how,
    text: () => complete(after.text.slice(0, start) + text + after.text.slice(end)),
  });
  const targets = sites.map((site): Target => {
    const { lines, code, owner, role, effects } = site;
    const [line = 0] = lines;
    const isNew = newFunctions.some((one) => one.line === owner?.line);
    const isSubject = isNew && site.isMainResult && !site.isSidePath && tested.has(owner?.name ?? "");
    const callsNewCode = [...wordsIn(code)].some((word) => newNames.has(word) && word !== owner?.name);
    const isNamed = isNew && tested.has(owner?.name ?? "");
    const isWiring = (callsNewCode || owner?.name === "main") && !isNamed;
    const computes = isNew && / [-+*/%?] /.test(code);
    const isMinor = site.isSidePath || (isWiring && !computes) || (!owner && (role === "statement" || isScript));
    const edits = isSubject && site.nudge ? [site.nudge] : site.edits;
    // Undoing a new function only shows that something needs it in order to compile.
    // Undoing a hunk of several cases would let one that is tested speak for the others.
    const hunk =
      file.before &&
      role !== "case" &&
      file.hunks.find(
        ({ start, added }) => covers(start, added, line) && !newFunctions.some((one) => covers(start, added, one.line)),
      );
    return {
      file: after,
      lines,
      code: source[line - 1] ?? "",
      group: `${after.path}:${owner?.line ?? 0}`,
      importance: isMinor ? "minor" : !isNew || isWiring ? "edit" : site.isMainResult ? "result" : "new",
      isSubject,
      start: site.start,
      branch: site.branch,
      mutants: [...edits.map((edit) => mutant(HOW[role], edit)), ...(hunk ? [revertOf(after, hunk)] : [])],
      ...(effects && {
        effects: { skipped: mutant(HOW.statement, effects.skipped), discarded: mutant(HOW.result, effects.discarded) },
      }),
    };
  });
  // A new function with nothing to break is listed, so that an empty one is never taken for a change without code.
  // One that has no result is emptied, since a test with no assertion notices the mutants that make it crash.
  const bodies = newFunctions.flatMap(({ name, line, emptied }): Target[] => {
    const own = sites.filter(({ owner }) => owner?.line === line);
    const isEmptied = emptied && tested.has(name) && !own.some(({ isMainResult }) => isMainResult);
    if (own.length > 0 && !isEmptied) return [];
    const isSubject = own.some(({ isSidePath }) => !isSidePath);
    return [
      {
        file: after,
        lines: [line],
        code: source[line - 1] ?? "",
        group: `${after.path}:${line}`,
        importance: isSubject ? "result" : isEmptied ? "minor" : "new",
        isSubject,
        mutants: isEmptied ? [mutant("its body is left out", emptied)] : [],
      },
    ];
  });
  const starts = lineStarts(after.text);
  const ofWholeLines = [...bodies, ...parsed.deletions.map((hunk) => hunkTarget(after, hunk))];
  return [...targets, ...ofWholeLines.map((target) => ({ ...target, start: starts[(target.lines[0] ?? 1) - 1] }))];
}

const RANK: Importance[] = ["result", "new", "edit", "minor"];

/** Takes from each function in turn, and the most important first, so that a budget that ends early has a fair sample. */
function inOrder(targets: readonly Target[]): Target[] {
  const taken = new Map<string, number>();
  const ranked = targets.toSorted((one, other) => RANK.indexOf(one.importance) - RANK.indexOf(other.importance));
  const rounds = ranked.map((target) => {
    const round = taken.get(target.group) ?? 0;
    taken.set(target.group, round + 1);
    return { target, round };
  });
  return rounds.sort((one, other) => one.round - other.round).map(({ target }) => target);
}

/** `files` has every changed source file, since a line may have moved out of one that is gone. */
export function chooseTargets(files: readonly FileHunks[], { parsers, tests, withMoved }: TargetOptions): Target[] {
  const { added, removed } = changedLines(files, withMoved);
  const parsed: Parsed[] = [];
  const unparsed: Target[] = [];
  for (const file of filesToBreak(files)) {
    const { after } = file;
    if (!after) continue;
    const [own, gone] = [added.filter((line) => line.file === file), removed.filter((line) => line.file === file)];
    const grammar = grammarOf(after.path);
    const parse = grammar && parsers.get(grammar);
    if (grammar && parse) parsed.push(parseChange(file, after, grammar, parse, own, gone));
    else unparsed.push(...unparsedTargets(file, after, [...own, ...gone]));
  }
  const newNames = new Set(parsed.flatMap(({ newFunctions }) => newFunctions.map(({ name }) => name)));
  // A word in a test's title names no function.
  const tested = wordsIn(tests.replace(/"[^"\n]*"|'[^'\n]*'/g, " "));
  return inOrder([...parsed.flatMap((one) => parsedTargets(one, newNames, tested)), ...unparsed]);
}
