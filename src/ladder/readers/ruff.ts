// ruff check, in its full and concise forms, and ruff format --check. flake8 shares the concise form.
import { NOT_FORMATTED } from "./formatters.ts";
import type { RawFailure, ReaderContext, ToolReader } from "./reader.ts";

export function ruff(context: ReaderContext): ToolReader {
  let previous = "";
  let current: RawFailure | undefined;
  const add = (file: string, message: string, detail: string): RawFailure =>
    context.diagnostics("ruff").diagnose(context.path(file), message.replace(" [*]", ""), detail);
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
        const run = context.diagnostics("ruff");
        current = run.fail("load", "", "ruff could not run");
        run.gap = { why: "ruff could not run", fix: "fix its settings" };
      } else {
        if (/^(?: |\d+ +\||help: )/.test(text)) current?.addDetail(text);
        else current = undefined;
        return false;
      }
      return true;
    },
  };
}
