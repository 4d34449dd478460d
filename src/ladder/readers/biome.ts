import type { RawFailure, ReaderContext, ToolReader, ToolRun } from "./reader.ts";

const HEADING = /^(?:(\S.*?)(?::\d+:\d+)? )??([a-z][\w/]*)(?: +[A-Z]+)* +━+$/;

export const CAPPED = { why: "biome lists only some of its diagnostics", fix: "add `--max-diagnostics=none` to biome" };

export function biome(context: ReaderContext): ToolReader {
  let run: ToolRun | undefined;
  let warnings: ToolRun | undefined;
  let heading: RegExpExecArray | undefined;
  let current: RawFailure | undefined;
  let capped = false;
  const readMessage = ([line, file, category]: RegExpExecArray, mark: string, message: string): void => {
    const detail = `${line.replace(/ *━+$/, "")}\n${message}`;
    if (file === undefined && /^Some \w+ were emitted/.test(message)) {
      if (message.includes("warnings") && warnings) run?.addFailuresOf(warnings);
      if (capped && run) run.gap = message.includes("warnings") ? CAPPED : run.gap;
      run = warnings = undefined;
      capped = false;
      return;
    }
    run ??= context.open("biome", "diagnostics");
    warnings ??= run.forWarnings();
    const place = file === undefined ? "" : context.path(file);
    if (mark === "!" || mark === "⚠") warnings.diagnose(place, `${category}: ${message}`, detail);
    else if (mark === "×" || mark === "✖") {
      current = run.diagnose(place, `${category}: ${message}`, detail, file === undefined ? "load" : "diagnostic");
      if (file === undefined) run.gap = { why: "biome could not run", fix: "fix its settings" };
    }
  };
  return {
    line(text) {
      const next = text.endsWith("━") ? HEADING.exec(text) : null;
      const message = heading ? /^ {2}([×✖!⚠iℹ]) (.*)$/.exec(text) : null;
      const found = run ? /^Found (\d+) errors?\.$/.exec(text) : null;
      if (next) {
        heading = next;
        current = undefined;
      } else if (heading && message) {
        readMessage(heading, message[1] ?? "", message[2] ?? "");
        heading = undefined;
      } else if (text.startsWith("Diagnostics not shown: ")) capped = true;
      else if (run && found) {
        run.expected = Number(found[1]);
        if (run.expected > run.failures.length) run.gap = CAPPED;
        // Biome counts a file's format once, however many times it lists it.
        if (!capped) run.expected = run.gap = undefined;
      } else if (current && (text === "" || text.startsWith(" "))) current?.addDetail(text);
      else {
        current = undefined;
        return false;
      }
      return text !== "";
    },
  };
}
