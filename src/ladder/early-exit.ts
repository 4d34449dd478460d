// node:test calls a file passed when its process exits with 0 part-way. Only the file's text shows what never ran.
import { type ChangedFile, pathOf } from "../diff/change.ts";
import { declaredTests } from "../diff/test-text.ts";
import type { Reading } from "./reading.ts";

const TEMPLATE = /`(?:\\.|[^`\\])*`/gs;
/** A literal that is only the start of the name. */
const COMPUTED_NAME = /(?<=\(\s*)(["'])(?:\\.|(?!\1)[^\\\n])*\1(?=\s*[^\s,)])/g;
/** Names that every reporter prints as they are written. */
const PLAIN_NAME = /^[\p{L}\d](?:[\p{L}\d_ ,.:'()-]{0,200}[\p{L}\d)])?(?<!\d ?ms\)?|\.[cm]?[jt]sx?)$/u;

/** The own names of a run's tests, or undefined where it is not Node's or does not name them all. */
export function namesIn({ parts, failures }: Reading): Set<string> | undefined {
  const runners = parts.filter(({ tests }) => tests);
  if (runners.length === 0 || !runners.every(({ tool }) => ["TAP", "node:test", "JUnit"].includes(tool)))
    return undefined;
  if (runners.some(({ tool, counts, passed }) => tool !== "node:test" && passed.length < (counts?.passed ?? 0)))
    return undefined;
  const tests = [...runners.flatMap(({ passed, skipped }) => [...passed, ...skipped]), ...failures];
  return new Set(tests.flatMap(({ name }) => name.split(" > ")));
}

/** Files whose tests the change took out. They report none, and that is no early exit. */
export function emptiedFiles(files: readonly ChangedFile[]): string[] {
  const declares = (text = ""): boolean => declaredTests(text).length > 0;
  return files.filter(({ before, after }) => after && declares(before?.text) && !declares(after.text)).map(pathOf);
}

export interface RollCall {
  reported: ReadonlySet<string>;
  /** Reported at base, and not with the change. */
  gone: ReadonlySet<string>;
  /** Files that were called passed without reporting a test. */
  hollow: readonly string[];
}

/** The tests at the end of a file that ran, which the run never got to. A file with no `before` is new. */
export function neverReached({ before, after }: ChangedFile, { reported, gone, hollow }: RollCall): string[] {
  if (!after?.text.includes("node:test")) return [];
  const code = after.text.replace(TEMPLATE, "``").replace(COMPUTED_NAME, "");
  const declared = declaredTests(code).filter((name) => PLAIN_NAME.test(name));
  const old = new Set(declaredTests(before?.text ?? ""));
  const unconditional = new Set(declaredTests((code.match(/^(?:test|it)\(.*/gm) ?? []).join("\n")));
  const last = declared.findLastIndex((name) => reported.has(name));
  const silent = hollow.includes(after.path);
  if (last < 0 && !silent) return [];
  const hasSuite = /^(?:describe|suite)\(/m.test(code);
  // Any other test may be missing because it is in a skipped suite, or behind a condition.
  const certain = (name: string): boolean => unconditional.has(name) || (silent && hasSuite);
  const due = (name: string): boolean =>
    gone.has(name) ? certain(name) || before?.blob === after.blob : certain(name) && !old.has(name);
  return declared.slice(silent ? 0 : last + 1).filter((name) => !reported.has(name) && due(name));
}
