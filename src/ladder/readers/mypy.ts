import type { RawFailure, ReaderContext, ToolReader, ToolRun } from "./reader.ts";

export function mypy(context: ReaderContext): ToolReader {
  let run: ToolRun | undefined;
  let current: RawFailure | undefined;
  /** --pretty wraps a message, which ends with its code. */
  let wrapped = false;
  return {
    line(text) {
      const [, file, severity, message = ""] = /^(\S.*?\.pyi?)(?::\d+){0,4}: (error|note):(?: (.*))?$/.exec(text) ?? [];
      if (file !== undefined && severity === "error") {
        run ??= context.open("mypy", "diagnostics");
        const blocks = message.endsWith("[syntax]");
        current = run.diagnose(context.path(file), message, text, blocks ? "load" : "diagnostic");
        wrapped = !message.endsWith("]");
        if (blocks) run.gap = BLOCKED;
      } else if (file !== undefined) {
        current?.addDetail(text);
        wrapped = false;
      } else if (run && /^Found \d+ errors? in \d+ files? \(/.test(text)) {
        if (text.includes("prevented further checking")) {
          run.gap = BLOCKED;
          for (const failure of run.failures) failure.kind = "load";
        }
        run.expected = Number(/\d+/.exec(text)?.[0]);
        run = current = undefined;
      } else if (current && wrapped && /^\S/.test(text) && current.name.length < 300) {
        current.name = `${current.name} ${text.replace(/\bline \d+/g, "line N").replace(/\s+/g, " ")}`.trim();
        current?.addDetail(text);
        wrapped = !text.endsWith("]");
        return false;
      } else {
        wrapped = false;
        return false;
      }
      return true;
    },
  };
}

const BLOCKED = { why: "an error kept mypy from checking the rest", fix: "fix that error first" };
