// Tells a Rust file's tests from its code, and puts one version's tests into another version's code.
import type { Parse, SyntaxNode } from "../system/syntax.ts";

/** An item that only a test build has, with its attributes and the comments above it. */
interface TestItem {
  /** The headings of the modules and `impl` blocks around it, such as "mod parser". */
  within: string[];
  /** The same for the same item in another version of the file. */
  key: string;
  start: number;
  end: number;
}

/** One declaration in the tests: a test, a helper, an import, or the heading of a module. */
export interface TestPart {
  /** The modules that it is in. A module's heading is in that module. */
  module: string;
  /** Its tokens, so that comments and layout make no difference. */
  tokens: string;
  kind: "test" | "macro" | "other";
}

export interface RustSource {
  text: string;
  /** The whole file is a module of tests. */
  isTestModule: boolean;
  /** False where a syntax error may hide the start or the end of an item. */
  isReadable: boolean;
  items: TestItem[];
  parts: TestPart[];
  /** The modules that it declares at its top level. */
  modules: { name: string; forTests: boolean }[];
  /** Where each module and `impl` block of the code closes. */
  ends: Map<string, number>;
}

const FOR_TESTS = /^#!?\[cfg\((test|all\(([^()]*,|[^()]*\([^()]*\),)*test(,.*)?\))\)\]$/;
const MARKS_TEST = /^#\[(\w+::)*(test|rstest|test_case|quickcheck)[\](]/;

const childrenOf = (node: SyntaxNode): SyntaxNode[] => node.namedChildren.filter((child) => child !== null);
const isComment = ({ type }: SyntaxNode): boolean => type.endsWith("_comment");

function tokensOf(node: SyntaxNode): string {
  if (isComment(node)) return "";
  if (node.childCount === 0 || node.type.endsWith("_literal")) return `${node.text} `;
  return node.children.map((child) => (child ? tokensOf(child) : "")).join("");
}

interface Item {
  node: SyntaxNode;
  attributes: string[];
  start: number;
}

/** To the grammar, an item's attributes and comments are its siblings. */
function itemsIn(block: SyntaxNode): Item[] {
  const items: Item[] = [];
  let above: SyntaxNode[] = [];
  for (const node of childrenOf(block)) {
    if (isComment(node) && /^\/[/*]!/.test(node.text)) continue;
    if (isComment(node) || node.type === "attribute_item") above.push(node);
    else {
      const attributes = above.filter((one) => !isComment(one)).map(({ text }) => text.replace(/\s+/g, ""));
      items.push({ node, attributes, start: (above[0] ?? node).startIndex });
      above = [];
    }
  }
  return items;
}

const isTest = ({ attributes }: Item): boolean => attributes.some((one) => MARKS_TEST.test(one));
const nameOf = (node: SyntaxNode): string | undefined => node.childForFieldName("name")?.text;
const saysItIsForTests = (block: SyntaxNode | null): boolean =>
  block !== null &&
  childrenOf(block).some(
    ({ type, text }) => type === "inner_attribute_item" && FOR_TESTS.test(text.replace(/\s/g, "")),
  );

function partsOf(item: Item, outer: string): TestPart[] {
  const { node, attributes } = item;
  if (node.type !== "mod_item") {
    const kind = isTest(item)
      ? "test"
      : /^(macro_invocation|expression_statement)$/.test(node.type)
        ? "macro"
        : "other";
    return [{ module: outer, tokens: attributes.join("") + tokensOf(node), kind }];
  }
  const module = `${outer}/mod ${nameOf(node)}`;
  const body = node.childForFieldName("body");
  const inner = body ? itemsIn(body).flatMap((one) => partsOf(one, module)) : [];
  return [{ module, tokens: attributes.join(""), kind: "other" }, ...inner];
}

function readBlock(source: RustSource, block: SyntaxNode, within: string[]): void {
  const place = within.join("/");
  for (const item of itemsIn(block)) {
    const { node, attributes, start } = item;
    const [name, isModule] = [nameOf(node), node.type === "mod_item"];
    const body = isModule || node.type === "impl_item" ? node.childForFieldName("body") : null;
    const isMarked = isTest(item) || attributes.some((one) => FOR_TESTS.test(one));
    const forTests = source.isTestModule || isMarked || saysItIsForTests(body);
    if (node.isError) source.isReadable = false;
    if (isModule && name && within.length === 0) source.modules.push({ name, forTests });
    if (forTests) {
      source.items.push({ within, key: `${place}/${node.type} ${name ?? node.text}`, start, end: node.endIndex });
      source.parts.push(...partsOf(item, place));
    } else if (body) {
      const heading = isModule ? `mod ${name}` : source.text.slice(node.startIndex, body.startIndex).trim();
      source.ends.set([...within, heading].join("/"), body.endIndex - 1);
      readBlock(source, body, [...within, heading]);
    }
  }
}

/** `declaredForTests` says that another file declares this one with `#[cfg(test)] mod name;`. */
export function readRust(parse: Parse, text: string, declaredForTests = false): RustSource {
  return parse(text, (root) => {
    const isTestModule = declaredForTests || saysItIsForTests(root);
    const lists = { items: [], parts: [], modules: [], ends: new Map([["", text.length]]) };
    const source: RustSource = { text, isTestModule, isReadable: !root.isError, ...lists };
    readBlock(source, root, []);
    return source;
  });
}

interface Edit {
  start: number;
  end: number;
  text: string;
}

function edited(text: string, edits: readonly Edit[]): string {
  let [result, at] = ["", 0];
  for (const edit of edits.toSorted((one, other) => one.start - other.start)) {
    result += text.slice(at, edit.start) + edit.text;
    at = edit.end;
  }
  return result + text.slice(at);
}

export function testsOf({ text, items }: RustSource): string {
  return items.map(({ start, end }) => text.slice(start, end)).join("\n");
}

/** The lines of the file that are neither tests nor blank. */
export function codeOf({ text, items, isTestModule }: RustSource): string {
  const cuts = items.map(({ start, end }) => ({ start, end, text: "" }));
  const lines = isTestModule ? [] : edited(text, cuts).split("\n");
  return lines.filter((line) => line.trim() !== "").join("\n");
}

/** The code of one version with the tests of another. */
export function withTestsOf(code: RustSource, tests: RustSource): string {
  if (tests.isTestModule && codeOf(code) === "") return tests.text;
  const left = [...tests.items];
  const textOf = ({ start, end }: TestItem): string => tests.text.slice(start, end);
  // An item takes the place of its other version, since a macro must be declared above its uses.
  const replaced = code.items.map(({ key, start, end }): Edit => {
    const index = left.findIndex((item) => item.key === key);
    const [successor] = index < 0 ? [] : left.splice(index, 1);
    return { start, end, text: successor ? textOf(successor) : "" };
  });
  const additions = (items: readonly TestItem[], depth: number): string => {
    const own = items.filter(({ within }) => within.length === depth).map(textOf);
    const headings = new Set(items.flatMap(({ within }) => within[depth] ?? []));
    const made = [...headings].filter((heading) => heading.startsWith("mod "));
    const inner = (heading: string): TestItem[] => items.filter(({ within }) => within[depth] === heading);
    return [...own, ...made.map((one) => `#[cfg(test)]\n${one} {\n${additions(inner(one), depth + 1)}\n}`)].join("\n");
  };
  // Any other item goes to the end of the innermost block that the code has, inside the modules that it lacks.
  const blockOf = ({ within }: TestItem): string[] => {
    const known = within.findLastIndex((_, index) => code.ends.has(within.slice(0, index + 1).join("/")));
    return within.slice(0, known + 1);
  };
  const added = [...code.ends].flatMap(([block, at]): Edit[] => {
    const items = left.filter((item) => blockOf(item).join("/") === block);
    return items[0] ? [{ start: at, end: at, text: `\n${additions(items, blockOf(items[0]).length)}\n` }] : [];
  });
  return edited(code.text, [...replaced, ...added]);
}
