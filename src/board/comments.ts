// Templates keep their examples in `<!-- HTML comments -->` and in Obsidian's `%% comments %%`.

interface Position {
  line: number;
  column: number;
}

/** `%%` opens a comment only at the start of a word, so not in `100%%` or `printf("%%")`. */
const OPENING = /(?<![^\s>])%%|(?<!\\)<!--/g;
const FENCE = /^\s*(```|~~~)/;
const INDENTED = /^( {4}|\t)/;
/** Each reading of the fences is a parse of the whole text. */
const MAX_READINGS = 20;

const withoutSpans = (line: string): string => line.replace(/(`+)[^`]+\1/g, (span) => "`".repeat(span.length));

/** Just past the mark that closes a comment. */
function closing(lines: readonly string[], from: Position, mark: string, code: Set<number>): Position | undefined {
  for (let line = from.line; line < lines.length; line++) {
    const text = lines[line] ?? "";
    if (!text.includes(mark)) continue;
    const isCode = mark === "%%" && line > from.line && (code.has(line) || INDENTED.test(text));
    const at = isCode
      ? -1
      : (mark === "%%" ? withoutSpans(text) : text).indexOf(mark, line === from.line ? from.column : 0);
    if (at >= 0 && (line === from.line || mark !== "%%" || !/\d/.test(text[at - 1] ?? "")))
      return { line, column: at + mark.length };
  }
  return undefined;
}

/** Takes the comments out of `lines`, and keeps their number. One that is never closed is text, or it would hide all the rest. */
export function blankComments(lines: string[], fencedLines: () => Set<number>): void {
  let code: Set<number> | undefined;
  let readings = 0;
  const unclosed = new Set<string>();
  for (let line = 0; line < lines.length; line++) {
    const text = lines[line] ?? "";
    if (!text.includes("%%") && !text.includes("<!--")) continue;
    code ??= fencedLines();
    if (code.has(line)) continue;
    let kept = "";
    let from = 0;
    for (const { 0: opener, index } of withoutSpans(text).matchAll(OPENING)) {
      if (index < from || unclosed.has(opener)) continue;
      const mark = opener === "%%" ? "%%" : "-->";
      const end = closing(lines, { line, column: index + opener.length }, mark, code);
      if (!end) {
        unclosed.add(opener);
      } else if (end.line === line) {
        kept += text.slice(from, index);
        from = end.column;
      } else if (!INDENTED.test(text) && spansLines(text.slice(0, index), lines[end.line] ?? "", end.column, mark)) {
        const hadFence = lines.slice(line, end.line).some((inner) => FENCE.test(inner));
        lines[end.line] = (lines[end.line] ?? "").slice(end.column);
        lines.fill("", line, end.line);
        lines[line] = kept + text.slice(from, index);
        // A fence inside the comment may have paired up with one after it.
        if (hadFence && ++readings < MAX_READINGS) code = undefined;
        from = -1;
        break;
      }
    }
    if (from > 0) lines[line] = kept + text.slice(from);
  }
}

/** Two marks in the middle of their lines are text, such as the operator in `a %% b`. */
function spansLines(beforeOpening: string, lastLine: string, end: number, mark: string): boolean {
  return [beforeOpening, lastLine.slice(0, end - mark.length), lastLine.slice(end)].some((text) => text.trim() === "");
}
