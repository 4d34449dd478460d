import { markdownIt } from "../system/libraries.ts";
import type { Prose } from "./shapes.ts";

const markdown = new (markdownIt())({ html: false, breaks: true });
type Token = ReturnType<typeof markdown.parse>[number];

const TAGS = /^(p|ul|ol|li|blockquote|strong|em|s|table|thead|tbody|tr|th|td)$/;

/** Characters that hide or reorder text are spelled out, so that what is read is what is there. */
export function visible(text: string): string {
  return text.replace(
    /[^\P{Cc}\t\n\r]|[\u200B\u202A-\u202E\u2066-\u2069]/gu,
    (sign) => `⟨U+${sign.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`,
  );
}

function element(token: Token): Exclude<Prose[number], string> {
  const href = String(token.attrGet("href") ?? "");
  // A relative link would carry the token, and other schemes start programs.
  if (token.tag === "a" && /^https?:\/\//i.test(href)) return { tag: "a", href, children: [] };
  if (token.tag === "ol") return { tag: "ol", start: Number(token.attrGet("start") ?? 1), children: [] };
  if (token.type === "heading_open") return { tag: "h3", children: [] };
  return { tag: TAGS.test(token.tag) && !token.hidden ? token.tag : "span", children: [] };
}

function leaf({ type, content, children }: Token): Prose {
  if (type === "inline") return tree(children ?? []);
  if (type === "image") return [`[image${content && `: ${visible(content)}`}]`];
  if (type === "code_inline") return [{ tag: "code", children: [visible(content)] }];
  if (type === "fence" || type === "code_block") return [{ tag: "pre", children: [visible(content)] }];
  if (type === "hr") return [{ tag: "hr", children: [] }];
  return type.endsWith("break") ? [{ tag: "br", children: [] }] : [visible(content)];
}

/** Emphasis can nest without end, and deeper levels add nothing. */
const MAX_DEPTH = 30;

function tree(tokens: Token[]): Prose {
  const root: Prose = [];
  const open = [root];
  for (const token of tokens) {
    const into = open.at(-1) ?? root;
    if (token.nesting < 0) open.pop();
    else if (token.nesting === 0) for (const node of leaf(token)) into.push(node);
    else if (open.length > MAX_DEPTH) open.push(into);
    else {
      const node = element(token);
      into.push(node);
      open.push(node.children);
    }
  }
  return root;
}

export function prose(text: string): Prose {
  return tree(markdown.parse(text, {}));
}

export function proseLine(text: string): Prose {
  return tree(markdown.parseInline(text, {}));
}
