// ruff check, in its full and concise forms, and ruff format --check. flake8 shares the concise form.
import { NOT_FORMATTED } from "./formatters.ts";
import type { Desk, Finding, Reader, Sheet } from "./sheet.ts";

export function ruff(desk: Desk): Reader {
  let sheet: Sheet | undefined;
  let previous = "";
  let current: Finding | undefined;
  const add = (file: string, message: string, detail: string): Finding => {
    sheet ??= desk.open("ruff", "diagnostics");
    return sheet.diagnose(desk.path(file), message.replace(" [*]", ""), detail);
  };
  return {
    line(text) {
      const heading = previous;
      previous = text;
      const full = /^ *--> (.+\.(?:pyi?|ipynb|toml))(?::cell \d+)?:\d+:\d+$/.exec(text)?.[1];
      const concise =
        /^(\S.*?\.(?:pyi?|ipynb))(?::cell \d+)?:\d+:\d+: ((?:[A-Z]+\d+|invalid-syntax:|SyntaxError:) .*)$/.exec(text);
      const unformatted = /^Would reformat: (.+)$/.exec(text)?.[1];
      if (full && /^(?:[A-Z]+\d+:? |[a-z][\w[\]-]*: )/.test(heading) && !/^(?:warning|info|help)\b/.test(heading)) {
        current = add(full, heading, `${heading}\n${text}`);
      } else if (concise) current = add(concise[1] ?? "", concise[2] ?? "", text);
      else if (unformatted) add(unformatted, NOT_FORMATTED, text);
      else if (text === "ruff failed") {
        sheet ??= desk.open("ruff", "diagnostics");
        current = sheet.fail("load", "", "ruff could not run");
        sheet.gap = { why: "ruff could not run", fix: "fix its settings" };
      } else {
        if (/^(?: |\d+ +\||help: )/.test(text)) sheet?.note(current, text);
        else current = undefined;
        return false;
      }
      return true;
    },
  };
}
