import { unescape as unescapeUrl } from "node:querystring";
import { splitLines } from "./document.ts";
import { outline } from "./sections.ts";

export interface Link {
  target: string;
  /** `![[x]]` or `![](x)`. */
  isEmbed: boolean;
  /** A wikilink may name a file alone, wherever it is. */
  isWikilink: boolean;
}

const INLINE =
  /(?<!\\)(!?)(?:\[\[([^[\]|#\n]+)[^[\]\n]*\]\]|\[(?:[^[\]\n]|\[[^[\]\n]*\]){0,1000}\]\(\s*(?:<([^<>\n]+)>|((?:[^()"\n]|\([^()\n]*\)){1,1000}))(?:"[^"\n]*"\s*)?\))/g;
const DEFINITION = /^ {0,3}\[(?!\^)[^[\]\n]+\]:\s*(?:<([^<>\n]+)>|(\S+))(?:[ \t]+["'(].*)?[ \t]*$/gm;

const fileIn = (address: string): string => unescapeUrl(address.replace(/#.*|\s'[^']*'\s*$/, ""));

/** The files that markdown links to or embeds, outside its code and comments. */
export function linksIn(markdown: string): Link[] {
  if (!markdown.includes("[")) return [];
  const { lines, code } = outline(splitLines(markdown));
  const prose = lines
    .filter((_, line) => !code.has(line))
    .join("\n")
    .replace(/`[^`\n]+`/g, "");
  const inline = [...prose.matchAll(INLINE)].map(([, mark, name, angled, plain]) => ({
    // In a table, the bar before a wikilink's label has a backslash.
    target: (name?.replace(/\\$/, "") ?? fileIn(angled ?? plain ?? "")).trim(),
    isEmbed: mark === "!",
    isWikilink: name !== undefined,
  }));
  const defined = [...prose.matchAll(DEFINITION)].map(([, angled, plain]) => ({
    target: fileIn(angled ?? plain ?? ""),
    isEmbed: false,
    isWikilink: false,
  }));
  const links = [...inline, ...defined].filter(
    ({ target }) => target && target.length < 1000 && !target.includes("\0") && !/^([a-z][\w+.-]*:|\/\/)/i.test(target),
  );
  return [...new Map(links.map((link) => [`${link.isEmbed} ${link.target}`, link])).values()];
}
