// rustc and clippy: `error[E0432]: message`, then ` --> file:line:column`.
import type { Desk, Finding, Reader, Sheet } from "./sheet.ts";

export function rustc(desk: Desk): Reader {
  let sheet: Sheet | undefined;
  let heading: string | undefined;
  let current: Finding | undefined;
  let linted = false;
  return {
    line(text) {
      const file = heading === undefined ? undefined : /^ *--> (.+\.(?:rs|toml)):\d+:\d+$/.exec(text)?.[1];
      const short = /^(\S+\.rs):\d+:\d+: (error(?:\[E\d+\])?: .*)$/.exec(text);
      const message = short?.[2] ?? heading;
      heading = /^error(?:\[E\d+\])?: /.test(text) ? text : undefined;
      if (message !== undefined && (file ?? short)) {
        sheet ??= desk.open("rustc", "diagnostics");
        current = sheet.diagnose(
          desk.path(file ?? short?.[1] ?? ""),
          message,
          short ? text : `${message}\n${text}`,
          "load",
        );
        return true;
      }
      if (text === "" || heading !== undefined) current = undefined;
      if (current && /#\[(?:deny|forbid)\(|`-D |rust-clippy/.test(text)) linted = true;
      sheet?.note(current, text);
      return current !== undefined || /^\S+\.rs:\d+:\d+: warning: /.test(text);
    },
    end() {
      if (!sheet) return;
      // Lints run only on code that compiles, and only the first of each says that it is one.
      const lints = linted ? sheet.findings.filter(({ name }) => !name.startsWith("error[")) : [];
      for (const finding of lints) finding.kind = "diagnostic";
      if (lints.length < sheet.findings.length) {
        sheet.gap = { why: "the code does not compile, which hides later errors", fix: "make the base compile" };
      }
    },
  };
}
