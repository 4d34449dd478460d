import type { SyntaxNode } from "../../../../system/syntax.ts";
import {
  childrenOf,
  fieldOf,
  isIncidental,
  isLast,
  type Language,
  type Role,
  replacing,
  withOperatorChanged,
} from "./language.ts";

const ROLES: Record<string, Role> = {
  "return_expression.": "result",
  "let_declaration.value": "value",
  "const_item.value": "value",
  "static_item.value": "value",
  "field_initializer.value": "part",
  "arguments.": "part",
  "if_expression.condition": "condition",
  "while_expression.condition": "loop",
};

const BRANCHES = /^((if|match|for|while|loop)_expression|(unsafe_|match_)?block|else_clause|match_arm)$/;

/** Whether the expression is the last that its function evaluates, and so its result. */
function isTail(node: SyntaxNode): boolean {
  const { parent } = node;
  if (!parent || /^(for|while|loop)_/.test(parent.type)) return false;
  if (parent.type === "function_item") return fieldOf(parent, "return_type") !== undefined;
  if (parent.type === "expression_statement") return !parent.text.endsWith(";") && isTail(parent);
  return BRANCHES.test(parent.type) && (parent.type !== "block" || isLast(node)) && isTail(parent);
}

/** A plain value of this type that differs from `_v`. */
function changedPlain(type: string): string | undefined {
  if (type === "bool") return "!_v";
  if (/^[iu](\d+|size)$/.test(type)) return "_v.wrapping_mul(3).wrapping_add(7)";
  if (/^f\d+$/.test(type)) return "_v * 3.0 + 7.0";
  return /^(String|&('\w+ )?str|Cow<.*str>)$/.test(type) ? '"mutant".into()' : undefined;
}

function changed(type: string, text: string): string {
  const [, wrapper, inner = ""] = /^(?:\w+::)*(Option|Result)(?:<([^,]+)[,>])?/.exec(type) ?? [];
  if (!wrapper) return changedPlain(type) ?? "Default::default()";
  if (text === "None") return "Some(Default::default())";
  const plain = text.startsWith("Err(") ? undefined : changedPlain(inner);
  return plain ? `_v.map(|_v| ${plain})` : wrapper === "Option" ? "None" : "Ok(Default::default())";
}

function expressionRole(node: SyntaxNode): Role | undefined {
  const { type, text } = node;
  if (BRANCHES.test(type) || /_(item|declaration|statement|definition)$/.test(type) || /^return./s.test(text))
    return undefined;
  if (/^(Ok\(\(\)\)$|\(\)$|unreachable!)/.test(text) || isIncidental(node)) return "ignored";
  if (/^(panic|bail|todo|unimplemented)!/.test(text)) return "error";
  return isTail(node) ? "result" : "statement";
}

export const rust: Language = {
  functions: /^(function_item|closure_expression)$/,
  blocks: /^block$/,
  roleOf(node, place) {
    if (/^let_(condition|chain)$/.test(node.type)) return undefined;
    if (!/^(block\.|expression_statement\.|match_arm\.value)$/.test(place)) return ROLES[place];
    const role = expressionRole(node);
    // The last expression of a block that gives a value cannot be left out.
    const givesValue =
      place !== "expression_statement." && withOperatorChanged(node).length > 0 && !/=[^=]|\(/.test(node.text);
    return role === "statement" && givesValue ? "value" : role;
  },
  change(node, owner) {
    const { text } = node;
    const type = fieldOf(owner, "return_type")?.text;
    if (type === undefined) return withOperatorChanged(node);
    // A result that holds nothing, as that of `write!` does, shows only in its effects.
    if (/Result(<\(\)|$)/.test(type) && childrenOf(node).length > 0) return [`if false { ${text} } else { Ok(()) }`];
    const other = changed(type, text);
    // An empty collection, and what a constructor makes from no arguments, usually are the default.
    const isDefault =
      /^(\w+::(new|default)\(\)|vec!\[\])$/.test(text) || /^[^{]*fn (new|default)\(\)/.test(owner?.text ?? "");
    if (isDefault && other === "Default::default()") return [];
    return [`{ let _v: ${type} = ${text}; ${other} }`, ...withOperatorChanged(node)];
  },
  skip: ({ text }) => `if false { ${text}; }`,
  negate: (condition) => `!(${condition})`,
  never: (condition) => `false && (${condition})`,
  labelOf(node) {
    const last = node.type === "match_arm" ? fieldOf(node, "pattern") : undefined;
    if (!last) return undefined;
    const guard = fieldOf(last, "condition");
    if (guard) return { last, missed: replacing(guard, `false && (${guard.text})`) };
    // Unless a later arm takes whatever is left, the compiler itself insists on this one.
    const final = node.parent && childrenOf(node.parent).at(-1);
    const isOptional =
      !isLast(node) && /^([a-z_]\w*|\(_(, _)*\))$(?<!^(true|false))/.test(fieldOf(final, "pattern")?.text ?? "");
    return isOptional ? { last, missed: replacing(last, `${last.text} if false`) } : undefined;
  },
};
