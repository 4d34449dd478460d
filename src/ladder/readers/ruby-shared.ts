// What the readers of Ruby's test runners share.
import type { RawFailure, ReaderContext, ToolReader } from "./reader.ts";

const TEST_FILE = /(?:^\s*(?:# |from )?|\[)((?:[^[\s][^[]*?\/)?(?:test_(?!helper)[^/]*|[^/\s]*_(?:test|spec))\.rb):\d+/;

const testFileIn = (text: string): string | undefined =>
  text.includes("/gems/") ? undefined : TEST_FILE.exec(text.slice(0, 400))?.[1];

/** Adds a line to a failure. The first test file that its lines name is taken for its own. */
export function addRubyDetail(failure: RawFailure, text: string, context: ReaderContext): void {
  const file = testFileIn(text);
  if (file) failure.file ??= context.path(file);
  failure.addDetail(text);
}

/** Minitest and test-unit never start when a test file does not load, so Ruby's own backtrace is all that shows it. */
export function rubyLoad(context: ReaderContext): ToolReader {
  let error: string | undefined;
  return {
    line(text) {
      const raised = /^\S.*:\d+:in [`'][^']*': (.+ \((?:Load|Name|NoMethod)Error\))$/.exec(text)?.[1];
      if (raised || !/^(\tfrom |\s|$|Did you mean)/.test(text)) error = raised;
      if (error === undefined) return false;
      const file = testFileIn(text);
      if (file === undefined) return raised !== undefined;
      const run = context.diagnostics("ruby");
      run.fail("load", context.path(file), "", error);
      run.gap = { why: "a test file did not load, so no test ran", fix: "fix that file first" };
      error = undefined;
      return true;
    },
  };
}
