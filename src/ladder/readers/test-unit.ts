// Ruby's test-unit. Passing tests are only counted.
import { numberOf, type RawFailure, type ReaderContext, type ToolReader, type ToolRun } from "./reader.ts";
import { addRubyDetail } from "./ruby-shared.ts";

export function testUnit(context: ReaderContext): ToolReader {
  let run: ToolRun | undefined;
  let current: RawFailure | undefined;
  let previous = "";
  return {
    line(text) {
      const above = previous;
      previous = text;
      if (!run || run.finished) {
        if (text !== "Started" || !above.startsWith("Loaded suite ")) return false;
        run = context.open("test-unit", "tests");
        return true;
      }
      // The test's name is on the heading's line or, if its message has several lines, on the next.
      const named = /^={20,}$/.test(above) ? /^(?:Failure|Error): (.*)$/.exec(text)?.[1] : undefined;
      const title = /^(.+?)\(([A-Z].*?)\)(?:: (.*)| \[.*)?$/.exec(
        named ?? (/^(Failure|Error):$/.test(above) ? text : ""),
      );
      if (title) {
        current = run.fail("test", title[2] ?? "", title[1] ?? "", title[3]);
        current.file = undefined;
      } else if (/^\d+ tests, \d+ assertions, \d+ failures, \d+ errors, /.test(text)) {
        const [failed, skipped] = [numberOf(text, "failures|errors"), numberOf(text, "pendings|omissions")];
        run.expected = failed;
        run.finish({ passed: Math.max(0, numberOf(text, "tests") - failed - skipped), failed, skipped });
      } else if (/^={20,}$/.test(text)) current = undefined;
      // An excerpt of the source changes when a test is added nearby.
      else if (current && !/^ +(=> +)?\d+: /.test(text)) addRubyDetail(current, text, context);
      return true;
    },
  };
}
