// Finds JSON documents among other output, on one line or indented over many.
import { MAX_DOCUMENT, OVER } from "../limits.ts";
import { readReport } from "./json-reports.ts";
import type { Desk, Reader } from "./sheet.ts";

/** A document that is too large to parse is told from a log by the keys at its start. */
const REPORT_KEY = /"(?:numTotalTests|numFailedTests|testResults|stats|filePath|summary|diagnostics|filename)":/;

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
  const tooLarge = (start: string): false => {
    if (REPORT_KEY.test(start.slice(0, 4000))) desk.overLimit(OVER.json);
    return false;
  };
  return {
    wide: true,
    line(text) {
      if (text === "[" || text === "{") {
        lines = [text];
        size = 0;
      } else if (lines && /^\s/.test(text)) {
        lines.push(text);
        size += text.length + 1;
        if (size > MAX_DOCUMENT) {
          tooLarge(lines.slice(0, 100).join(""));
          lines = undefined;
        }
      } else if (lines) {
        const document = /^[\]}]/.test(text) ? `${lines.join("")}${text[0]}` : undefined;
        lines = undefined;
        return document !== undefined && parsed(document);
      } else if (/^\[?\{"(?!Time"|Action")/.test(text)) return desk.isCut() ? tooLarge(text) : parsed(text);
      return false;
    },
  };
}
