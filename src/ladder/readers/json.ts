// Finds JSON documents among other output, on one line or indented over many.
import { MAX_DOCUMENT, OVER } from "../output/limits.ts";
import { readReport } from "./json-reports.ts";
import type { ReaderContext, ToolReader } from "./reader.ts";

/** A document that is too large to parse is told from a log by the keys at its start. */
const REPORT_KEY = /"(?:numTotalTests|numFailedTests|testResults|stats|filePath|summary|diagnostics|filename)":/;

export function json(context: ReaderContext): ToolReader {
  const read = readReport(context);
  let lines: string[] | undefined;
  let size = 0;
  const parsed = (text: string): boolean => {
    try {
      return read(JSON.parse(text));
    } catch {
      // It was not JSON after all. Ignoring it is safe, since a red run with no failure read never passes.
      return false;
    }
  };
  const tooLarge = (start: string): false => {
    if (REPORT_KEY.test(start.slice(0, 4000))) context.overLimit(OVER.json);
    return false;
  };
  return {
    wantsLongLines: true,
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
      } else if (/^\[?\{"(?!Time"|Action")/.test(text)) return context.isCut() ? tooLarge(text) : parsed(text);
      return false;
    },
  };
}
