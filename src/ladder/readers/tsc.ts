// tsc 5 and 7, plain and pretty, and the tools that wrap it.
import type { RawFailure, ReaderContext, ToolReader } from "./reader.ts";

const ERROR = /^(?:(\S.*?)(?:\(\d+,\d+\):|:\d+:\d+ -) )?error TS(\d+): (.*)$/;

/** Most codes from 1000 to 1999 are the checker's. These are the parser's, after which no types are checked. */
const SYNTAX = new Set([
  1002, 1003, 1005, 1010, 1011, 1012, 1068, 1109, 1110, 1124, 1125, 1126, 1127, 1128, 1129, 1130, 1131, 1132, 1134,
  1135, 1136, 1137, 1138, 1139, 1140, 1144, 1145, 1146, 1160, 1161, 1180, 1181, 1185, 1359, 1381, 1382, 1389, 1390,
  1434, 1435, 1436, 1437, 1438, 1440, 1441, 1442, 1443, 1472, 17002, 17008, 17014, 17015,
]);

const UNCHECKED = { why: "an error of syntax or settings keeps tsc from checking types", fix: "fix that error first" };

export function tsc(context: ReaderContext): ToolReader {
  let current: RawFailure | undefined;
  return {
    line(text) {
      const error = text.includes("error TS") ? ERROR.exec(text) : null;
      if (!error) {
        if (/^(?:$| |\d+ )/.test(text)) current?.addDetail(text);
        else current = undefined;
        return false;
      }
      const [, file, code, message = ""] = error;
      const stops = SYNTAX.has(Number(code)) || file === undefined || file.endsWith(".json");
      const run = context.diagnostics("tsc");
      if (stops) run.gap = UNCHECKED;
      // The shape of a type is spelt out in the message, and changes when an unrelated member is added.
      const stable = message
        .replace(/'\{ .*?\}(?:\[\])*'/g, "'{…}'")
        .replace(/\.\.\. \d+ more \.\.\./g, "…")
        .replace(/ Did you mean .*/, "");
      const place = file === undefined ? "" : context.path(file);
      current = run.diagnose(place, `TS${code}: ${stable}`, text, stops ? "load" : "diagnostic");
      return true;
    },
  };
}
