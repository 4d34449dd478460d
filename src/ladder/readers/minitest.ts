// Minitest's own reporter, and Rails's, which prints each failure at once and without a number.
import { numberOf, type RawFailure, type ReaderContext, type ToolReader, type ToolRun } from "./reader.ts";
import { addRubyDetail } from "./ruby-shared.ts";

/** A spec's number is its position, which moves when another is added above it. */
const unnumbered = (name: string): string => name.replace(/^test_\d{4}_/, "");

export function minitest(context: ReaderContext): ToolReader {
  let run: ToolRun | undefined;
  let current: RawFailure | undefined;
  let heading: string | undefined;
  let hasOptions = false;
  return {
    line(text) {
      if (!run || run.finished) {
        hasOptions ||= /^Run options: .*--seed/.test(text);
        if (!hasOptions || text !== "# Running:") return false;
        run = context.open("minitest", "tests");
        current = undefined;
        return true;
      }
      const title = heading === undefined ? null : /^(.+?)#(test_.*?)(?: \[.+:\d+\])?:$/.exec(text);
      const verbose = /^(.+?)#(test_.*) = [\d.]+ s = ([.SFE])$/.exec(text);
      if (title) {
        current = heading === "Skipped" ? undefined : run.fail("test", title[1] ?? "", unnumbered(title[2] ?? ""));
        if (current) current.file = undefined;
      }
      heading = /^(?: *\d+\) )?(Failure|Error|Skipped):$/.exec(text)?.[1];
      if (/^\d+ (?:runs|tests), \d+ assertions, \d+ failures, \d+ errors, \d+ skips/.test(text)) {
        const [failed, skipped] = [numberOf(text, "failures|errors"), numberOf(text, "skips")];
        run.expected = failed;
        run.finish({ passed: numberOf(text, "runs|tests") - failed - skipped, failed, skipped });
      } else if (/^Interrupted\. Exiting/.test(text)) {
        run.gap = { why: "minitest was interrupted", fix: "remove `--fail-fast`, or fix what interrupts it" };
      } else if (verbose || heading || /^(Finished in |(bin\/)?rails test )/.test(text)) {
        const status = verbose?.[3] === "." ? "passed" : verbose?.[3] === "S" ? "skipped" : undefined;
        if (verbose && status) run.record(status, verbose[1] ?? "", unnumbered(verbose[2] ?? ""));
        current = undefined;
      } else if (current) addRubyDetail(current, title ? (/\[.+:\d+\]/.exec(text)?.[0] ?? "") : text, context);
      return true;
    },
  };
}
