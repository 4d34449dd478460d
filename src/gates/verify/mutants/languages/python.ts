import type { SyntaxNode } from "../../../../system/syntax.ts";
import { childrenOf, fieldOf, isBlank, isIncidental, type Language, type Role, replacing } from "./language.ts";

/** It is an expression, so that it can stand anywhere, and names no built-in, since the code may have hidden one. */
const CHANGE = [
  "(lambda f, v: f(f, v, 0))(lambda f, v, d: v if d > 3 else {",
  "'NoneType': lambda: 1, 'bool': lambda: not v, 'int': lambda: v * 3 + 7, 'float': lambda: v * 3 + 7,",
  "'Decimal': lambda: v * 3 + 7, 'str': lambda: 'mutant', 'bytes': lambda: b'mutant',",
  "'list': lambda: [f(f, e, d + 1) for e in v + v[:1] or [0]], 'set': lambda: {f(f, e, d + 1) for e in v},",
  "'tuple': lambda: (*[f(f, e, d + 1) for e in v],), 'dict': lambda: {k: f(f, v[k], d + 1) for k in v},",
  "}.get(v.__class__.__name__, lambda: f)(),",
].join(" ");

const nudged = (text: string, keepsLength: boolean): string =>
  [
    "(lambda f, v: {'int': lambda: v + (v if v > 0 else -v) // 10 + 1, 'float': lambda: v * 1.1 or 1.0,",
    `'list': lambda: [f(e) for e in v + v[:${keepsLength ? 0 : 1}]],`,
    `}.get(v.__class__.__name__, lambda: f(v))())(lambda w: ${CHANGE} w), (${text}))`,
  ].join(" ");

const ROLES: Record<string, Role> = {
  "return_statement.": "result",
  "lambda.body": "result",
  "assignment.right": "value",
  "augmented_assignment.right": "value",
  "for_statement.right": "value",
  "pair.value": "part",
  "keyword_argument.value": "part",
  "argument_list.": "part",
  "list.": "part",
  "default_parameter.value": "part",
  "typed_default_parameter.value": "part",
  "if_statement.condition": "condition",
  "elif_clause.condition": "condition",
  "while_statement.condition": "loop",
};

/** Declarations for tools and type checkers, and the guard of a script. */
const DECLARES =
  /^(__\w+__ *\+?=|\w+ = (\w+\.)?(TypeVar|NewType|getLogger)\(|\w+: (\w+\.)?TypeAlias|if (\w+\.)?TYPE_CHECKING|if __name__ ==)/;

function statementRole(node: SyntaxNode): Role | undefined {
  const [expression] = childrenOf(node);
  if (!expression || /string$|^ellipsis$/.test(expression.type) || isIncidental(node)) return "ignored";
  if (!expression.type.endsWith("assignment")) return "statement";
  // The members of an enum are names, and any distinct values would do.
  if (/Enum\)$/.test(fieldOf(node.parent?.parent, "superclasses")?.text ?? "")) return "ignored";
  const assigned = fieldOf(expression, "right");
  return assigned && isBlank(assigned) && fieldOf(expression, "left")?.type !== "identifier" ? "statement" : undefined;
}

export const python: Language = {
  functions: /^(function_definition|lambda)$/,
  blocks: /^block$/,
  roleOf(node, place) {
    const { type, text } = node;
    if (/^(assert_statement|decorator|type)$/.test(type) || (type.endsWith("_statement") && DECLARES.test(text)))
      return "ignored";
    if (type === "raise_statement") return "error";
    if (type === "expression_statement") return statementRole(node);
    if (/^(break|continue|delete)_statement$/.test(type) || (type === "return_statement" && text === "return"))
      return "statement";
    return /splat$|^keyword_argument$/.test(type) ? undefined : ROLES[place];
  },
  change: ({ text }) => [text === "[]" ? "[0]" : text === "{}" ? "{0: 0}" : `${CHANGE} (${text}))`],
  nudge: ({ text }) => nudged(text, /^(\[(?!.*\bif\b).*\bfor\b|sorted\()/s.test(text)),
  skip: () => "pass",
  negate: (condition) => ` not (${condition})`,
  never: (condition) => ` False and (${condition})`,
  labelOf(node) {
    const last = node.type === "case_clause" ? childrenOf(node).at(-2) : undefined;
    if (!last || /^case _ ?:/.test(node.text)) return undefined;
    return { last, missed: replacing(last, `${last.type === "if_clause" ? "" : last.text} if False`) };
  },
  effects: ({ type, text }) =>
    /^(call|await)$/.test(type) ? { skipped: "None", discarded: `(${text}, None)[1]` } : undefined,
  complete: (text) => `${text}\n# flake8: noqa\n`,
};
