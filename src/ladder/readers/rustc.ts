// rustc and clippy: `error[E0432]: message`, then ` --> file:line:column`.
import type { RawFailure, ReaderContext, ToolReader, ToolRun } from "./reader.ts";

export function rustc(context: ReaderContext): ToolReader {
  let run: ToolRun | undefined;
  let heading: string | undefined;
  let current: RawFailure | undefined;
  let linted = false;
  return {
    line(text) {
      const file = heading === undefined ? undefined : /^ *--> (.+\.(?:rs|toml)):\d+:\d+$/.exec(text)?.[1];
      const short = /^(\S+\.rs):\d+:\d+: (error(?:\[E\d+\])?: .*)$/.exec(text);
      const message = short?.[2] ?? heading;
      heading = /^error(?:\[E\d+\])?: /.test(text) ? text : undefined;
      if (message !== undefined && (file ?? short)) {
        run ??= context.open("rustc", "diagnostics");
        const place = context.path(file ?? short?.[1] ?? "");
        current = run.diagnose(place, message, short ? text : `${message}\n${text}`, "load");
        return true;
      }
      if (text === "" || heading !== undefined) current = undefined;
      if (current && /#\[(?:deny|forbid)\(|`-D |rust-clippy/.test(text)) linted = true;
      current?.addDetail(text);
      return current !== undefined || /^\S+\.rs:\d+:\d+: warning: /.test(text);
    },
    end() {
      if (!run) return;
      // Lints run only on code that compiles, and only the first error of each lint says that it is a lint.
      const lints = linted ? run.failures.filter(({ name }) => !name.startsWith("error[")) : [];
      for (const failure of lints) failure.kind = "diagnostic";
      if (lints.length < run.failures.length) {
        run.gap = { why: "the code does not compile, which hides later errors", fix: "make the base compile" };
      }
    },
  };
}
