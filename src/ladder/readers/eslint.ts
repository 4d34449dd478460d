// ESLint's default form, which stylelint shares.
import type { Desk, Finding, Reader, Sheet } from "./sheet.ts";

const REASON_LINES = 12;

export function eslint(desk: Desk): Reader {
  let sheet: Sheet | undefined;
  /** Warnings fail a run only past --max-warnings, which is said at the end. */
  let warnings: Sheet | undefined;
  let file = "";
  /** Why eslint could not run follows the line that says so. */
  let broken: { sheet: Sheet; finding: Finding; until: number } | undefined;
  return {
    line(text) {
      if (broken && desk.now() <= broken.until) broken.sheet.note(broken.finding, text);
      const problem = /^ +\d+:\d+ +(error|warning|✖|⚠) +(.*)$/.exec(text);
      if (problem && file !== "") {
        const isError = problem[1] === "error" || problem[1] === "✖";
        sheet ??= desk.open("eslint", "diagnostics");
        warnings ??= sheet.aside();
        (isError ? sheet : warnings).diagnose(desk.path(file), problem[2] ?? "", `${file}:${text.trim()}`);
      } else if (text.startsWith("ESLint found too many warnings") && warnings) {
        sheet?.adopt(warnings);
        warnings = undefined;
      } else if (text === "Oops! Something went wrong! :(") {
        const own = desk.open("eslint", "diagnostics");
        broken = {
          sheet: own,
          finding: own.fail("load", "", "eslint could not run"),
          until: desk.now() + REASON_LINES,
        };
        own.gap = { why: "eslint could not run", fix: "fix its settings" };
      } else {
        // A message may run over several lines, none of which is a lone path.
        if (/^(?:\/.*|\S+)\.\w+$/.test(text)) file = text;
        return false;
      }
      return true;
    },
  };
}
