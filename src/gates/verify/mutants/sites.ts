// Finds the one place to break in each piece of a parsed file's changed lines, and the mutants that break it.
import type { Grammar, Parse, SyntaxNode } from "../../../system/syntax.ts";
import { lineStarts } from "./hunks.ts";
import { go } from "./languages/go.ts";
import { java } from "./languages/java.ts";
import { javascript } from "./languages/javascript.ts";
import {
  childrenOf,
  type Edit,
  fieldOf,
  isBlank,
  type Label,
  type Language,
  type Role,
  replacing,
} from "./languages/language.ts";
import { python } from "./languages/python.ts";
import { ruby } from "./languages/ruby.ts";
import { rust } from "./languages/rust.ts";
import { beginsPiece, ownText, type Piece, pieceIn } from "./pieces.ts";

export const LANGUAGES: Record<Grammar, Language> = {
  javascript,
  typescript: javascript,
  tsx: javascript,
  python,
  go,
  rust,
  java,
  ruby,
};

export interface Site {
  /** The changed lines that it stands for, from 1. */
  lines: number[];
  /** Its piece of the first of them. */
  code: string;
  /** Its offset in the file. */
  start: number;
  role: Exclude<Role, "ignored"> | "case";
  /** The first of these that compiles is its mutant. */
  edits: Edit[];
  /** A finer mutant, for a result that the tests are expected to check exactly. */
  nudge?: Edit;
  /** For a condition or a case, the offsets between which its branch lies. */
  branch?: [number, number];
  /** Set for a result that may go unused, since the code is there for its effects. */
  effects?: { skipped: Edit; discarded: Edit };
  /** The named function that it is in, and the line where that begins. */
  owner?: { name: string; line: number };
  /** It is what that function returns at its end. */
  isMainResult: boolean;
  /** It raises or handles an error, is a default, or only states or stores a value. */
  isSidePath: boolean;
}

/** One piece's share of one line. It gets one mutant at most. */
interface Spot {
  line: number;
  piece: Piece;
}

/** A site, and the spot where its node begins. */
interface Placed extends Spot {
  site: Site;
}

interface Scope {
  /** The innermost function, and the innermost that has a name. */
  inner?: SyntaxNode;
  named?: SyntaxNode;
  /** The sites around the node within its statement, outermost first. */
  around: Placed[];
  piece: Piece;
  isSidePath: boolean;
}

const lineOf = (node: SyntaxNode): number => node.startPosition.row + 1;
const isAt = (one: Spot, other: Spot): boolean => one.line === other.line && one.piece === other.piece;
const SIDE_PATH = /^(catch_clause|except_clause|rescue|finally_clause|ensure|(formal_|method_)?parameters)$/;
const ERROR_CLASS = /^class\b.*[ (.]\w*(Error|Exception)\)?(:| \{.*)?(\n|$)/;
const CONSTRUCTOR = /^(constructor|__init__|initialize)$/;
const LITERAL = String.raw`(-?\d[\w.]*|"[^"{]*"|'[^']*'|[tT]rue|[fF]alse|null|None|nil|\[\]|\{\})`;
const IS_LITERAL = new RegExp(`^${LITERAL}$`);
const HAS_DEFAULT = new RegExp(String.raw`^[\w$@.?]+( (\?\?|\|\||or) ${LITERAL}|\.(get|fetch)\([^,]+, ${LITERAL}\))$`);
/** No test can expect an exact result of such a function. */
const VARIES = /random|\bnow\(|\btime\.|perf_counter/i;

/** A function without a name of its own takes that of the variable or property that holds it. */
function nameOf(node: SyntaxNode): string | undefined {
  const holder = /^(variable_declarator|assignment(_expression)?|pair|(public_)?field_definition)$/.test(
    node.parent?.type ?? "",
  )
    ? node.parent
    : undefined;
  const name =
    fieldOf(node, "name") ?? ["name", "left", "key", "property"].map((one) => fieldOf(holder, one)).find(Boolean);
  return name?.text.split(".").at(-1);
}

function editsFor(language: Language, node: SyntaxNode, role: Site["role"], scope: Scope): string[] {
  if (role === "condition") return [language.negate(node.text)];
  if (role === "loop") return [language.never(node.text)];
  if (role === "statement" || role === "error") return [language.skip(node)];
  if (role === "result") return language.change(node, scope.inner);
  return isBlank(node) ? [] : language.change(node, undefined);
}

/** Whether nothing but closing brackets, or the condition of Ruby's `b if a`, follows the node in the function. */
function endsWith(owner: SyntaxNode, node: SyntaxNode): boolean {
  const statement = node.parent?.parent?.type === "return" ? node.parent.parent : node;
  const { endIndex } = /^(if|unless)_modifier$/.test(statement.parent?.type ?? "") ? (statement.parent ?? node) : node;
  return owner.endIndex - endIndex < 200 && /^([\s;,)}]|end)*$/.test(owner.text.slice(endIndex - owner.startIndex));
}

/** What runs only if the condition of an `if` allows it. */
const branchOf = (choice: SyntaxNode | null): SyntaxNode | undefined =>
  fieldOf(choice, "consequence") ?? fieldOf(choice, "body");

/** Whether the node computes nothing: a constant among fields, a default, a stored argument, or a guard's empty answer. */
function isPlain(node: SyntaxNode, role: Site["role"], { named }: Scope, isAtEnd: boolean): boolean {
  const { text } = node;
  if (role === "part") return IS_LITERAL.test(text);
  if (role === "result") return !isAtEnd && (isBlank(node) || /^(""|'')$/.test(text));
  const isStored = named && CONSTRUCTOR.test(nameOf(named) ?? "") && (/^[\w$.]+$/.test(text) || IS_LITERAL.test(text));
  return role === "value" && (isStored || HAS_DEFAULT.test(text));
}

function skipping(language: Language, node: SyntaxNode): Edit {
  const text = language.skip(node);
  return replacing(node, node.text.startsWith("{") ? `{ ${text} }` : text);
}

function effectsOf(language: Language, node: SyntaxNode, owner: SyntaxNode | undefined): Site["effects"] {
  const edit = (text: string): Edit => replacing(node, text);
  const call = language.effects?.(node, owner);
  if (call) return { skipped: edit(call.skipped), discarded: edit(call.discarded) };
  // A function that stores an item often returns it too, as a courtesy.
  const body = fieldOf(owner, "body");
  if (!body || !language.effects || node.parent?.type !== "return_statement" || !/^\w+$/.test(node.text))
    return undefined;
  const isStored = new RegExp(String.raw`([(=,] ?${node.text}[),;\r\n])`).test(body.text);
  return isStored ? { skipped: skipping(language, body), discarded: skipping(language, node.parent) } : undefined;
}

function siteAt(language: Language, node: SyntaxNode, role: Site["role"], scope: Scope): Site | undefined {
  const { inner, named, around } = scope;
  if (language.functions.test(node.type) || language.blocks.test(node.type)) return undefined;
  // An error's message and a table of constants are each one thing, however many lines they take.
  if (around.some(({ site }) => site.role === "error") || (role === "part" && !inner)) return undefined;
  const edit = (text: string): Edit => replacing(node, text);
  const edits = editsFor(language, node, role, scope).map(edit);
  const givesNothing =
    role === "result" && /^(this|self|Self)$|^Err\(|\b(err|errors\.New\(.*|fmt\.Errorf\(.*)$/s.test(node.text);
  const isAtEnd = named !== undefined && named.id === inner?.id && endsWith(named, node);
  if (edits.length === 0) return undefined;
  const isMainResult = role === "result" && isAtEnd && !givesNothing;
  const nudged = isMainResult && !VARIES.test(named?.text ?? "") && language.nudge?.(node);
  const branch = role === "condition" && branchOf(node.parent);
  return {
    lines: [],
    code: "",
    start: node.startIndex,
    role,
    edits,
    ...(nudged && { nudge: edit(nudged) }),
    ...(branch && { branch: [Math.min(node.endIndex, branch.startIndex), branch.endIndex] }),
    ...(role === "result" && { effects: effectsOf(language, node, isAtEnd ? named : undefined) }),
    ...(named && { owner: { name: nameOf(named) ?? "", line: lineOf(named) } }),
    isMainResult,
    isSidePath: scope.isSidePath || role === "error" || givesNothing || isPlain(node, role, scope, isAtEnd),
  };
}

function caseSite(node: SyntaxNode, { last, missed }: Label, { named, isSidePath }: Scope): Site {
  return {
    lines: [],
    code: "",
    start: node.startIndex,
    role: "case",
    edits: [missed],
    branch: [last.endIndex, node.endIndex],
    ...(named && { owner: { name: nameOf(named) ?? "", line: lineOf(named) } }),
    isMainResult: false,
    isSidePath,
  };
}

/** A case that leads only to an error is a side path itself. */
function leadsAside({ role, branch: [from, to] = [0, 0] }: Site, sites: readonly Site[]): boolean {
  const inside = role === "case" ? sites.filter(({ start }) => start >= from && start < to) : [];
  return inside.length > 0 && inside.every(({ isSidePath }) => isSidePath);
}

function placeOf(parent: SyntaxNode, index: number): string {
  return `${parent.type}.${parent.fieldNameForNamedChild(index) ?? ""}`;
}

/** Whether nobody would test the node. That holds for an `if` too, when it holds for all that the `if` guards. */
function isIgnored(language: Language, node: SyntaxNode, place: string): boolean {
  if (language.roleOf(node, place) === "ignored") return true;
  const body = /^(if|unless)/.test(node.type) && !fieldOf(node, "alternative") && branchOf(node);
  if (!body) return false;
  const inside = (one: SyntaxNode): SyntaxNode[] =>
    language.blocks.test(one.type) || one.type === "statement_list" ? childrenOf(one).flatMap(inside) : [one];
  const statements = inside(body);
  return statements.length > 0 && statements.every((one) => isIgnored(language, one, "block."));
}

/** Whether a later site in a spot is the better one. */
function givesWay(taken: Placed, later: Placed, spot: Spot): boolean {
  const { role, isSidePath } = taken.site;
  if (role === "case") return isAt(later, spot);
  return !isAt(taken, spot) || (role === "part" && isSidePath);
}

export interface ParsedFile {
  sites: Site[];
  /** Every named function and empty class that the file has. `emptied` takes the body from one that returns nothing. */
  functions: { name: string; line: number; emptied?: Edit }[];
}

/** `changed` holds line numbers. A line with nothing to break, such as an import or a type, gets no site. */
export function findSites(parse: Parse, language: Language, text: string, changed: ReadonlySet<number>): ParsedFile {
  const spots = new Map<string, Spot & { taken: Placed }>();
  const functions: ParsedFile["functions"] = [];
  const offer = (line: number, { around, piece }: Scope): void => {
    if (!changed.has(line)) return;
    const [spot, key] = [{ line, piece }, `${line} ${piece.start} ${piece.end}`];
    const found = around.find((one) => isAt(one, spot)) ?? around.at(-1);
    const taken = spots.get(key)?.taken;
    if (found && (!taken || givesWay(taken, found, spot))) spots.set(key, { ...spot, taken: found });
  };
  const visit = (node: SyntaxNode, place: string, outer: Scope): void => {
    if (node.type.endsWith("comment") || isIgnored(language, node, place)) return;
    const classText = node.type.startsWith("class") ? node.text : "";
    const isSidePath = outer.isSidePath || SIDE_PATH.test(node.type) || ERROR_CLASS.test(classText);
    const scope = { ...outer, isSidePath };
    const emptyClass = /^class (\w+)(\s*\{\s*\}|:\s*pass)$/.exec(classText)?.[1];
    if (emptyClass) functions.push({ name: emptyClass, line: lineOf(node) });
    const role = language.roleOf(node, place);
    const site = role && role !== "ignored" ? siteAt(language, node, role, scope) : undefined;
    const spot = { line: lineOf(node), piece: scope.piece };
    if (site) scope.around = [...scope.around, { site, ...spot }];
    if (language.blocks.test(node.type)) scope.around = [];
    if (language.functions.test(node.type)) {
      const name = nameOf(node);
      const body = fieldOf(node, "body");
      const isVoid = body && language.blocks.test(body.type) && !/\breturn [^\s;]/.test(body.text);
      if (name) functions.push({ name, line: lineOf(node), ...(isVoid && { emptied: skipping(language, body) }) });
      Object.assign(scope, { inner: node }, name && { named: node, around: [] });
    }
    if (site) offer(lineOf(node), scope);
    const label = language.labelOf(node);
    const inLabel = label ? { ...scope, around: [{ site: caseSite(node, label, scope), ...spot }] } : scope;
    if (label) offer(lineOf(node), inLabel);
    if (node.namedChildCount === 0)
      for (let row = node.startPosition.row; row <= node.endPosition.row; row++) offer(row + 1, scope);
    for (const [index, child] of node.namedChildren.entries()) {
      if (!child) continue;
      const at = placeOf(node, index);
      if (label && child.endIndex <= label.last.endIndex) visit(child, at, inLabel);
      else visit(child, at, beginsPiece(language, at) ? { ...scope, piece: pieceIn(scope.piece, child) } : scope);
    }
  };
  const whole = { start: 0, end: text.length, inner: [] };
  parse(text, (root) => visit(root, "", { around: [], piece: whole, isSidePath: false }));
  const starts = lineStarts(text);
  // A site that begins elsewhere stands for a line only if the line has none of its own.
  const served = new Set([...spots.values()].flatMap((spot) => (isAt(spot.taken, spot) ? spot.line : [])));
  const chosen = [...spots.values()].filter((spot) => isAt(spot.taken, spot) || !served.has(spot.line));
  for (const { line, piece, taken } of chosen) {
    const { site } = taken;
    if (site.lines.length === 0) site.code = ownText(piece, text, [starts[line - 1] ?? 0, starts[line] ?? 0]);
    if (!site.lines.includes(line)) site.lines.push(line);
  }
  const sites = [...new Set(chosen.map(({ taken }) => taken.site))];
  return { sites: sites.map((site) => (leadsAside(site, sites) ? { ...site, isSidePath: true } : site)), functions };
}
