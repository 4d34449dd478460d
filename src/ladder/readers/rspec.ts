// RSpec's progress and documentation formats. Passing examples are only counted.
import { numberOf, type RawFailure, type ReaderContext, type ToolReader, type ToolRun } from "./reader.ts";
import { addRubyDetail } from "./ruby-shared.ts";

export function rspec(context: ReaderContext): ToolReader {
  let run: ToolRun | undefined;
  let current: RawFailure | undefined;
  let listed: RawFailure[] = [];
  let numbered = 0;
  let isListing = false;
  let isTimed = false;
  const begin = (): ToolRun => {
    if (run && !run.finished) return run;
    [listed, numbered, current] = [[], 0, undefined];
    run = context.open("rspec", "tentative tests");
    return run;
  };
  return {
    line(text) {
      const unloaded = /^An error occurred while loading (.+?)\.(?: - Did you mean\?)?$/.exec(text)?.[1];
      const title = isListing && text.startsWith(`  ${numbered + 1}) `) ? text.replace(/^ +\d+\) /, "") : undefined;
      const rerun = run?.finished ? /^rspec '?(.+?\.rb)(?::\d+|\[[\d:]+\])'? # /.exec(text)?.[1] : undefined;
      if (text === "Failures:") {
        begin();
        isListing = true;
      } else if (unloaded) {
        const started = begin();
        current = started.fail("load", context.path(unloaded), "");
        started.gap = { why: "a file did not load, so rspec ran nothing", fix: "fix that file first" };
      } else if (run && title !== undefined) {
        numbered++;
        current = run.fail("test", "", title);
        if (run.overflow === 0) listed.push(current);
      } else if (/^Finished in .* \(files took .* to load\)$/.test(text)) {
        begin();
        [isTimed, isListing, current] = [true, false, undefined];
      } else if (run && isTimed && /^\d+ examples?, \d+ failures?/.test(text)) {
        const [failed, skipped] = [numberOf(text, "failures?"), numberOf(text, "pending")];
        if (text.includes("outside of examples") && !run.gap)
          run.fail("crash", "", "an error outside of examples", text);
        isTimed = false;
        run.expected = failed;
        run.finish({ passed: numberOf(text, "examples?") - failed - skipped, failed, skipped });
      } else if (rerun) {
        // The closing list has the failures in the same order, each with its file.
        const failure = listed.shift();
        if (failure) failure.place = failure.file = context.path(rerun);
      } else if (current) addRubyDetail(current, text, context);
      return rerun !== undefined;
    },
  };
}
