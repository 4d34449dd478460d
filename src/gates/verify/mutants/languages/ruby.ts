import type { SyntaxNode } from "../../../../system/syntax.ts";
import { childrenOf, fieldOf, isBlank, isIncidental, isLast, type Language, type Role, replacing } from "./language.ts";

const CHANGE = [
  "(foldloop_change = ->(mutated, depth = 0) { inner = ->(one) { foldloop_change.(one, depth + 1) }; next mutated if depth > 3;",
  "case mutated when nil then 1 when true, false then !mutated when ::Numeric then mutated * 3 + 7",
  "when ::String then +'mutant' when ::Symbol then :mutant when ::Array then (mutated + mutated.take(1)).map(&inner)",
  "when ::Hash then mutated.transform_values(&inner) else ::Object.new end })",
].join(" ");

const FUNCTIONS = /^(method|singleton_method|block|do_block)$/;
const BLOCKS = /^(program|body_statement|block_body|then|else|do|begin|ensure)$/;
const BRANCHES = /^((if|unless|while|until)(_modifier)?|elsif|case(_match)?|when|in_clause|for|rescue)$/;
const DECLARES =
  /^(attr_\w+|include|extend|private|protected|public|module_function|alias|autoload|def|class|module)\b/;

const ROLES: Record<string, Role> = {
  "assignment.right": "value",
  "operator_assignment.right": "value",
  "pair.value": "part",
  "argument_list.": "part",
  "array.": "part",
  "optional_parameter.value": "part",
  "keyword_parameter.value": "part",
};

/** Whether the expression is the last that its method or block evaluates, and so its result. */
function isTail(node: SyntaxNode): boolean {
  const { parent } = node;
  if (!parent || /^(while|until|for|ensure|class|module|program)/.test(parent.type)) return false;
  if (FUNCTIONS.test(parent.type)) return fieldOf(parent, "name")?.text !== "initialize";
  const isBeforeRescue = /^(rescue|ensure)$/.test(node.nextNamedSibling?.type ?? "") || node.type === "rescue";
  return (BRANCHES.test(parent.type) || isLast(node) || isBeforeRescue) && isTail(parent);
}

function statementRole(node: SyntaxNode): Role | undefined {
  const { type, text } = node;
  if (BRANCHES.test(type) || BLOCKS.test(type) || DECLARES.test(text) || type === "heredoc_body") return undefined;
  if (/^(raise|fail)\b/.test(text)) return "error";
  if (isIncidental(node)) return "ignored";
  if (type === "return" && text !== "return") return undefined;
  const assigned = type.endsWith("assignment") ? fieldOf(node, "right") : undefined;
  if (assigned) return isBlank(assigned) && fieldOf(node, "left")?.type !== "identifier" ? "statement" : undefined;
  return isTail(node) && !/^(return|next|break|redo|retry)$/.test(type) ? "result" : "statement";
}

export const ruby: Language = {
  functions: FUNCTIONS,
  blocks: BLOCKS,
  roleOf(node, place) {
    const [parent = "", field] = place.split(".");
    if (field === "condition" && BRANCHES.test(parent)) return /^(while|until)/.test(parent) ? "loop" : "condition";
    if (BLOCKS.test(parent) || (field === "body" && /_modifier$|method$/.test(parent))) return statementRole(node);
    if (parent === "argument_list" && node.parent?.parent?.type === "return") return "result";
    return /^pair$|_argument$/.test(node.type) ? undefined : ROLES[place];
  },
  change: ({ text }) => [text === "[]" ? "[0]" : text === "{}" ? "({ mutant: 1 })" : `${CHANGE}.((${text}))`],
  skip: () => "nil",
  negate: (condition) => `!(${condition})`,
  // A loop may run `while` or `until`, so only the opposite condition suits both.
  never: (condition) => `!(${condition})`,
  labelOf(node) {
    const parts = /^(when|in_clause)$/.test(node.type) ? childrenOf(node).filter(({ type }) => type !== "then") : [];
    const [first, last] = [parts[0], parts.at(-1)];
    if (!first || !last) return undefined;
    // An empty list of patterns matches nothing, whether or not the `case` has a subject.
    return { last, missed: replacing(first, node.type === "when" ? " *[]" : " _ if false", last) };
  },
  effects: (node) =>
    /^(call|yield|super|identifier)$/.test(node.type) || fieldOf(node, "operator")?.text === "<<"
      ? { skipped: "nil", discarded: `((${node.text}); nil)` }
      : undefined,
};
