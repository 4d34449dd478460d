// The commands that a feature.md asks to pass before delivery.

import path from "node:path";
import type { Token } from "markdown-it";
import { ExpectedError } from "../system/errors.ts";
import { markdownIt } from "../system/libraries.ts";
import { oneLine } from "../system/text.ts";
import { tidyText } from "./files.ts";
import type { WorkspaceFeature } from "./workspace.ts";
import { displayPath, readWorkspaceFile } from "./workspace.ts";

const HEADING = /^\**checks?(?: commands?)?\**(?::\s*(.*))?$/i;
/** Outside the Check section, "Check: ..." may be an ordinary sentence, so the command must be in backticks. */
const LABELLED = /^\**check(?: command)?\**:\** *`(.+)`$/i;
const FRONTMATTER = /^---\n(?:.*\n)*?---(?:\n|$)/;

const isCode = ({ type }: Token): boolean => type === "fence" || type === "code_block";

function linesOf({ type, content }: Token): string[] {
  const lines = type === "inline" || type === "html_block" ? content.replace(/<!--[\s\S]*?-->/g, "").split("\n") : [];
  return lines.map((line) => line.trim()).filter((line) => !/^(none\.?|n\/a|)$/i.test(line));
}

function unclear(file: string, what: string): ExpectedError {
  return new ExpectedError(
    `${file}: it is not clear what the check is, at "${oneLine(what, 100)}".`,
    "Put its commands in a code fence under `## Check`.",
  );
}

function commandsIn(section: readonly Token[], onHeading: string | undefined, file: string): string[] {
  const asCommand = (line: string): string => {
    const command = /^`([^`]+)`$/.exec(line)?.[1] ?? line;
    if (command.includes("`")) throw unclear(file, line);
    return command;
  };
  const lines = section.flatMap(linesOf);
  const blocks = section.filter(isCode).map(({ content }) => content.trim());
  // Next to a code block, plain lines explain the block and are not commands.
  const typed = blocks.length > 0 ? lines.filter((line) => /^`[^`]+`$/.test(line)) : lines;
  return [...[...(onHeading ? [onHeading] : []), ...typed].map(asCommand), ...blocks.filter(Boolean)];
}

export function checksOf({ dir }: WorkspaceFeature): string[] {
  const file = path.join(dir, "feature.md");
  return checksIn(readWorkspaceFile(file), displayPath(file));
}

export function checksIn(feature: string, file: string): string[] {
  const text = tidyText(feature);
  const head = FRONTMATTER.exec(text)?.[0] ?? "";
  const keyed = /^check: *(["'`]?)(.+)\1 *$/im.exec(head)?.[2];
  const tokens = new (markdownIt())({ html: true }).parse(text.slice(head.length), {});
  const starts = tokens.flatMap(({ type }, index) => (type === "heading_open" ? index : []));
  const found = [0, ...starts].flatMap((start, nth) => {
    const end = starts[nth];
    const heading = nth > 0 && HEADING.exec(tokens[start + 1]?.content ?? "");
    // A heading is three tokens: its opening, its text and its closing.
    const section = tokens.slice(nth > 0 ? start + 3 : 0, end);
    if (!heading) return section.flatMap(linesOf).flatMap((line) => LABELLED.exec(line)?.[1] ?? []);
    const commands = commandsIn(section, heading[1], file);
    // An unfenced shell comment, or a subheading, would silently cut the section short.
    const [own, next] = [tokens[start]?.tag ?? "", tokens[end ?? -1]?.tag ?? ""];
    if (next > own || (next === "h1" && own !== "h1" && commands.length === 0))
      throw unclear(file, tokens[(end ?? 0) + 1]?.content ?? "");
    return commands;
  });
  return [...new Set([...(keyed ? [keyed] : []), ...found])];
}
