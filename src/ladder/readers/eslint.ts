// ESLint's default form, which stylelint shares.
import type { RawFailure, ReaderContext, ToolReader, ToolRun } from "./reader.ts";

const REASON_LINES = 12;

export function eslint(context: ReaderContext): ToolReader {
  /** Warnings fail a run only past --max-warnings, which is said at the end. */
  let warnings: ToolRun | undefined;
  let file = "";
  /** Why eslint could not run follows the line that says so. */
  let broken: { failure: RawFailure; until: number } | undefined;
  return {
    line(text) {
      if (broken && context.lineNumber() <= broken.until) broken.failure.addDetail(text);
      const problem = /^ +\d+:\d+ +(error|warning|✖|⚠) +(.*)$/.exec(text);
      if (problem && file !== "") {
        const isError = problem[1] === "error" || problem[1] === "✖";
        const run = context.diagnostics("eslint");
        warnings ??= run.forWarnings();
        (isError ? run : warnings).diagnose(context.path(file), problem[2] ?? "", `${file}:${text.trim()}`);
      } else if (text.startsWith("ESLint found too many warnings") && warnings) {
        context.diagnostics("eslint").addFailuresOf(warnings);
        warnings = undefined;
      } else if (text === "Oops! Something went wrong! :(") {
        const run = context.open("eslint", "diagnostics");
        broken = { failure: run.fail("load", "", "eslint could not run"), until: context.lineNumber() + REASON_LINES };
        run.gap = { why: "eslint could not run", fix: "fix its settings" };
      } else {
        // A message may run over several lines, none of which is a lone path.
        if (/^(?:\/.*|\S+)\.\w+$/.test(text)) file = text;
        return false;
      }
      return true;
    },
  };
}
