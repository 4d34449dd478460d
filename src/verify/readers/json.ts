// Finds JSON documents among other output, on one line or indented over many.
import { readReport } from "./json-reports.ts";
import { MAX_DOCUMENT } from "./lines.ts";
import type { Desk, Reader } from "./sheet.ts";

export function json(desk: Desk): Reader {
  const read = readReport(desk);
  let lines: string[] | undefined;
  let size = 0;
  const parsed = (text: string): boolean => {
    try {
      return read(JSON.parse(text));
    } catch {
      // Not JSON after all. A run that is red and unread is never a pass.
      return false;
    }
  };
  return {
    wide: true,
    line(text) {
      if (text === "[" || text === "{") {
        lines = [text];
        size = 0;
      } else if (lines && /^\s/.test(text) && size < MAX_DOCUMENT) {
        lines.push(text);
        size += text.length + 32;
      } else if (lines) {
        const document = /^[\]}]/.test(text) ? `${lines.join("")}${text[0]}` : undefined;
        lines = undefined;
        return document !== undefined && parsed(document);
      } else if (/^\[?\{"(?!Time"|Action")/.test(text)) return parsed(text);
      return false;
    },
  };
}
