// What the search for mutants needs to know of a language, and the rules that hold in all of them.
import type { SyntaxNode } from "../../../../system/syntax.ts";

/**
 * What a node does, which decides how it is broken. `result`: a function returns it. `value`: it is stored. `part`: it
 * is an argument or an element. `error`: it raises one. `ignored`: nobody would test it, or anything inside it.
 */
export type Role = "result" | "value" | "part" | "condition" | "loop" | "statement" | "error" | "ignored";

/** One way to break a file: a range of its text, and what takes its place. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** What chooses one case of a switch or a match. */
export interface Label {
  /** Its last node. What follows that is the case's branch. */
  last: SyntaxNode;
  /** Keeps the case from ever being chosen. */
  missed: Edit;
}

export interface Language {
  /** The types of the nodes that are functions. */
  functions: RegExp;
  /** The types of the nodes that hold statements. */
  blocks: RegExp;
  /** `place` is the parent's type and the node's field in it, as in "if_statement.condition" or "arguments.". */
  roleOf(node: SyntaxNode, place: string): Role | undefined;
  /** Expressions that give another value of the same type, best first. `owner` is the function that returns it. */
  change(node: SyntaxNode, owner: SyntaxNode | undefined): string[];
  /** A value close to this one, which a check of its range or its length does not tell from it. */
  nudge?(node: SyntaxNode): string;
  /** Text that takes a statement's place and does nothing. */
  skip(node: SyntaxNode): string;
  /** The opposite of a condition. */
  negate(condition: string): string;
  /** A condition that never holds. */
  never(condition: string): string;
  /** The label, if the node is a case that can be taken away. A default has none, since its branch is all it has. */
  labelOf(node: SyntaxNode): Label | undefined;
  /** For a call whose result may be unused: an expression without the call, and one without its result. */
  effects?(node: SyntaxNode, owner: SyntaxNode | undefined): { skipped: string; discarded: string } | undefined;
  /** Adds what the mutated file needs in order to run. */
  complete?(text: string): string;
}

export const childrenOf = (node: SyntaxNode): SyntaxNode[] =>
  node.namedChildren.filter((child): child is SyntaxNode => child !== null && !child.type.endsWith("comment"));

export const fieldOf = (node: SyntaxNode | null | undefined, name: string): SyntaxNode | undefined =>
  node?.childForFieldName(name) ?? undefined;

export const replacing = (first: SyntaxNode, text: string, last = first): Edit => ({
  start: first.startIndex,
  end: last.endIndex,
  text,
});

export const isLast = (node: SyntaxNode): boolean =>
  node.parent !== null && childrenOf(node.parent).at(-1)?.id === node.id;

const REPORTS =
  /^(console|_*log|_*logg(er|ing)|slog|tracing|debug|trace|info|warn(ings?)?|metrics|statsd|telemetry|e?print(ln|f)?|puts|dbg|System|(debug_)?assert(_eq|_ne)?|require(_relative)?|emitWarning)$/i;
const HOUSEKEEPING = /^(sleep|flush|close|r?(un)?lock|clear(Timeout|Interval)|unref|reserve|grow|ensureCapacity)$/i;

/** Whether a statement only logs, asserts, waits or tidies up. Breaking one seldom changes what a test can see. */
export function isIncidental({ text }: SyntaxNode): boolean {
  const names = (/^(?:await )?([\w.:@$?]+)/.exec(text)?.[1] ?? "").split(/[.:@$?]+/).filter(Boolean);
  const isCall = !/^[\w.:@$?]+\s*([-+*/|&?]*=|<<|\[)/.test(text);
  return isCall && (names.some((name) => REPORTS.test(name)) || HOUSEKEEPING.test(names.at(-1) ?? ""));
}

/** A value that a variable starts with. There is no other value of its type that would be wrong. */
export const isBlank = ({ text }: SyntaxNode): boolean =>
  /^(null|undefined|None|nil|\[\s*\]|\{\s*\}|(set|dict|list)?\(\))$/.test(text);

const SWAPS: Record<string, string> = { "+": "-", "-": "+", "*": "+", "/": "*", "%": "*", "<<": ">>", ">>": "<<" };

/** For typed languages, where a value's type is unknown: the expression with one operator or literal changed. */
export function withOperatorChanged(whole: SyntaxNode): string[] {
  const changed = (node: SyntaxNode): string[] => {
    const spliced = (part: SyntaxNode, text: string): string[] => [
      whole.text.slice(0, part.startIndex - whole.startIndex) +
        text +
        whole.text.slice(part.endIndex - whole.startIndex),
    ];
    const { type, text } = node;
    if (/^(block|func_literal|class_body)$/.test(type)) return [];
    if (/^(true|false)$/.test(text)) return spliced(node, text === "true" ? "false" : "true");
    if (/^\d{1,9}$/.test(text) && type.endsWith("literal")) return spliced(node, String(Number(text) + 1));
    if (/^\d+\.\d+$/.test(text) && type.endsWith("literal")) return spliced(node, `1${text}`);
    if (type.endsWith("string_literal"))
      return /^["`](?!"")/.test(text) ? spliced(node, `${text[0]}mutant${text.slice(1)}`) : [];
    const operator = type === "binary_expression" ? fieldOf(node, "operator") : undefined;
    if (operator && /^([<>=!]=|[<>]|&&|\|\|)$/.test(operator.text)) return spliced(node, `!(${text})`);
    const swap = operator && !text.includes('"') ? SWAPS[operator.text] : undefined;
    return [...(operator && swap ? spliced(operator, swap) : []), ...childrenOf(node).flatMap(changed)];
  };
  return changed(whole).slice(0, 2);
}
