import fs from "node:fs";
import path from "node:path";
import MarkdownIt from "markdown-it";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";

const PAGES = globSync(["*.md", "docs/**/*.md"]);

const tokensOf = (page: string) => new MarkdownIt({ html: true }).parse(fs.readFileSync(page, "utf8"), {});

/** The page's relative links and pictures, each as a path from the repository's root and an anchor. */
function linksOf(page: string): { file: string; anchor?: string }[] {
  return tokensOf(page)
    .flatMap((token) => token.children ?? [])
    .flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? [])
    .filter((target) => !/^[a-z]+:/.test(target))
    .map((target) => {
      const [file, anchor] = decodeURI(target).split("#");
      return { file: file ? path.join(path.dirname(page), file) : page, anchor };
    });
}

/** GitHub makes a heading's anchor by lowering its case, dropping punctuation and putting hyphens for spaces. */
function anchorsOf(page: string): string[] {
  return tokensOf(page)
    .filter((_, at, tokens) => tokens[at - 1]?.type === "heading_open")
    .map(({ content }) => content.toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, ""))
    .map((heading) => heading.replaceAll(" ", "-"));
}

test.for(PAGES)("every link in %s leads to a file and a heading that exist", (page) => {
  const broken = linksOf(page).filter(
    ({ file, anchor }) => !fs.existsSync(file) || (anchor && !anchorsOf(file).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test("the README links to every page of the docs", () => {
  const linked = linksOf("README.md").map(({ file }) => file);
  expect(PAGES).toContain("docs/tutorial.md");
  expect(PAGES.filter((page) => page !== "README.md" && !linked.includes(page))).toEqual([]);
});

test("every page that the source, the prompts or the plugin name exists", () => {
  const named = globSync(["src/**/*.{ts,tsx}", "{prompts,plugin}/**/*.md", "bench/*.mjs"]).flatMap(
    (file) => fs.readFileSync(file, "utf8").match(/\bdocs\/[a-z-]+\.md/g) ?? [],
  );
  expect(named).toContain("docs/settings.md");
  expect(named.filter((page) => !PAGES.includes(page))).toEqual([]);
});
