// `file:line: message` from any tool: gcc, clang, shellcheck, go vet, pylint and many more.
import type { RawFailure, ReaderContext, ToolReader } from "./reader.ts";

// A file has a letter and a dot or a slash, which keeps times and host:port out.
const LOCATED =
  /^(?=[^\s:]{1,300}(?::|\()\d)((?=[^:]*[A-Za-z])[^\s:"'[(]*[./][^\s:]*|[A-Z]\w+file)(?::\d+(?::\d+)?:?|\(\d+(?:,\d+)?\) ?:) +(\S.*)$/;
const MAVEN = /^\[ERROR\] (\S+):\[\d+,\d+\] (.*)$/;
/** What a compiler adds to an error, or says without failing. */
const HARMLESS =
  /^(?:note|info|hint|remark):|^warning:.*\[-W(?!error)[^\]]*\]$|^ *(?:required|in expansion) |^in \S+$|^\w*Warning: /;
const STOPS = /^fatal error: |too many errors/;

export function fileLine(context: ReaderContext): ToolReader {
  let current: RawFailure | undefined;
  /** shellcheck's default form names the file first, and the problems below the line of code. */
  let script: string | undefined;
  return {
    line(text) {
      script = /^In (.+) line \d+:$/.exec(text)?.[1] ?? script;
      const pointed = script === undefined ? undefined : /^\s*\^[-^]* (SC\d+.*)$/.exec(text)?.[1];
      const [, file = script, message = pointed] = pointed ? [] : (LOCATED.exec(text) ?? MAVEN.exec(text) ?? []);
      if (file === undefined || message === undefined) {
        if (/^\s/.test(text)) current?.addDetail(text);
        else current = undefined;
        return false;
      }
      // shellcheck fails on its notes too.
      if (HARMLESS.test(message) && !/\[SC\d+\]$/.test(message)) {
        if (message.startsWith("note:")) current?.addDetail(text);
        else current = undefined;
        return true;
      }
      const run = context.diagnostics("file:line");
      const stops = STOPS.test(message);
      current = run.diagnose(context.path(file), message, text, stops ? "load" : "diagnostic");
      if (stops) run.gap = { why: "the compiler gave up before the end", fix: "fix the error that stops it first" };
      return true;
    },
  };
}
