import type { Desk, Finding, Reader, Sheet } from "./sheet.ts";

export function mypy(desk: Desk): Reader {
  let sheet: Sheet | undefined;
  let current: Finding | undefined;
  /** --pretty wraps a message, which ends with its code. */
  let wrapped = false;
  return {
    line(text) {
      const [, file, severity, message = ""] = /^(\S.*?\.pyi?)(?::\d+){0,4}: (error|note):(?: (.*))?$/.exec(text) ?? [];
      if (file !== undefined && severity === "error") {
        sheet ??= desk.open("mypy", "diagnostics");
        const blocks = message.endsWith("[syntax]");
        current = sheet.diagnose(desk.path(file), message, text, blocks ? "load" : "diagnostic");
        wrapped = !message.endsWith("]");
        if (blocks) sheet.gap = BLOCKED;
      } else if (file !== undefined) {
        sheet?.note(current, text);
        wrapped = false;
      } else if (sheet && /^Found \d+ errors? in \d+ files? \(/.test(text)) {
        if (text.includes("prevented further checking")) {
          sheet.gap = BLOCKED;
          for (const finding of sheet.findings) finding.kind = "load";
        }
        sheet.expected = Number(/\d+/.exec(text)?.[0]);
        sheet = current = undefined;
      } else if (current && wrapped && /^\S/.test(text) && current.name.length < 300) {
        current.name = `${current.name} ${text.replace(/\bline \d+/g, "line N").replace(/\s+/g, " ")}`.trim();
        sheet?.note(current, text);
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
