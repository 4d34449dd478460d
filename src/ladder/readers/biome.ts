import type { Desk, Finding, Reader, Sheet } from "./sheet.ts";

const HEADING = /^(?:(\S.*?)(?::\d+:\d+)? )??([a-z][\w/]*)(?: +[A-Z]+)* +━+$/;

export const CAPPED = { why: "biome lists only some of its diagnostics", fix: "add `--max-diagnostics=none` to biome" };

export function biome(desk: Desk): Reader {
  let sheet: Sheet | undefined;
  let warnings: Sheet | undefined;
  let heading: RegExpExecArray | undefined;
  let current: Finding | undefined;
  let capped = false;
  const readMessage = ([line, file, category]: RegExpExecArray, mark: string, message: string): void => {
    const detail = `${line.replace(/ *━+$/, "")}\n${message}`;
    if (file === undefined && /^Some \w+ were emitted/.test(message)) {
      if (message.includes("warnings") && warnings) sheet?.adopt(warnings);
      if (capped && sheet) sheet.gap = message.includes("warnings") ? CAPPED : sheet.gap;
      sheet = warnings = undefined;
      capped = false;
      return;
    }
    sheet ??= desk.open("biome", "diagnostics");
    warnings ??= sheet.aside();
    const place = file === undefined ? "" : desk.path(file);
    if (mark === "!" || mark === "⚠") warnings.diagnose(place, `${category}: ${message}`, detail);
    else if (mark === "×" || mark === "✖") {
      current = sheet.diagnose(place, `${category}: ${message}`, detail, file === undefined ? "load" : "diagnostic");
      if (file === undefined) sheet.gap = { why: "biome could not run", fix: "fix its settings" };
    }
  };
  return {
    line(text) {
      const next = text.endsWith("━") ? HEADING.exec(text) : null;
      const message = heading ? /^ {2}([×✖!⚠iℹ]) (.*)$/.exec(text) : null;
      const found = sheet ? /^Found (\d+) errors?\.$/.exec(text) : null;
      if (next) {
        heading = next;
        current = undefined;
      } else if (heading && message) {
        readMessage(heading, message[1] ?? "", message[2] ?? "");
        heading = undefined;
      } else if (text.startsWith("Diagnostics not shown: ")) capped = true;
      else if (sheet && found) {
        sheet.expected = Number(found[1]);
        if (sheet.expected > sheet.findings.length) sheet.gap = CAPPED;
        // Biome counts a file's format once, however many times it lists it.
        if (!capped) sheet.expected = sheet.gap = undefined;
      } else if (current && (text === "" || text.startsWith(" "))) sheet?.note(current, text);
      else {
        current = undefined;
        return false;
      }
      return text !== "";
    },
  };
}
