// ESLint's default form, which stylelint shares.
import type { Desk, Reader, Sheet } from "./sheet.ts";

export function eslint(desk: Desk): Reader {
  let sheet: Sheet | undefined;
  /** Warnings fail a run only past --max-warnings, which is said at the end. */
  let warnings: Sheet | undefined;
  let file = "";
  return {
    line(text) {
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
        const broken = desk.open("eslint", "diagnostics");
        broken.fail("load", "", "eslint could not run", "See the end of its output.");
        broken.gap = { why: "eslint could not run", fix: "fix its settings" };
      } else {
        // A message may run over several lines, none of which is a lone path.
        if (/^(?:\/.*|\S+)\.\w+$/.test(text)) file = text;
        return false;
      }
      return true;
    },
  };
}
