import type { SyntaxNode } from "../../../../system/syntax.ts";
import {
  childrenOf,
  fieldOf,
  isIncidental,
  type Language,
  type Role,
  replacing,
  withOperatorChanged,
} from "./language.ts";

const ROLES: Record<string, Role> = {
  "return_statement.": "result",
  "yield_statement.": "value",
  "variable_declarator.value": "value",
  "assignment_expression.right": "part",
  "argument_list.": "part",
  "if_statement.condition": "condition",
  "while_statement.condition": "loop",
  "for_statement.condition": "loop",
};

function changed(type: string, text: string): string | undefined {
  if (/^[Bb]oolean$/.test(type)) return `!(${text})`;
  if (/^(int|long|short|byte|char|float|double)$/.test(type)) return `(${type}) ((${text}) * 3 + 7)`;
  if (text === "null") return type === "String" ? '"mutant"' : undefined;
  if (/^(Integer|Long|Float|Double)$/.test(type)) return `(${text}) * 3 + 7`;
  if (type === "BigDecimal") return `(${text}).add(java.math.BigDecimal.TEN)`;
  const empty = /^(Optional|List|Set|Map)</.exec(type)?.[1];
  const other = empty === "Optional" ? "java.util.Optional.empty()" : empty && `java.util.Collections.empty${empty}()`;
  if (other && /(empty\w*|\.of|^new \w+<\w*>)\(\)$/.test(text)) return undefined;
  return type === "var" ? undefined : `true ? ${type === "String" ? '"mutant"' : (other ?? "null")} : (${text})`;
}

/** Whether the statement is what follows the arrow in a `switch` that gives a value. */
function isYielded(statement: SyntaxNode | null): boolean {
  const rule = statement?.type === "expression_statement" ? statement.parent : undefined;
  const holder = rule?.type === "switch_rule" ? rule.parent?.parent?.parent : undefined;
  return /^(return_statement|variable_declarator|argument_list|\w+_expression)$/.test(holder?.type ?? "");
}

export const java: Language = {
  functions: /^((method|constructor)_declaration|lambda_expression)$/,
  blocks: /^(block|class_body|constructor_body)$/,
  roleOf(node, place) {
    if (/annotation$|^assert_statement$/.test(node.type) || /^(serialVersionUID|LOG(GER)?|log(ger)?) =/.test(node.text))
      return "ignored";
    if (node.type === "throw_statement") return "error";
    if (isYielded(node)) return undefined;
    if (place === "expression_statement." && isYielded(node.parent)) return "value";
    if (node.type === "expression_statement") return isIncidental(node) ? "ignored" : "statement";
    return /^(break|continue|return);$/.test(node.text) ? "statement" : ROLES[place];
  },
  change(node: SyntaxNode, owner) {
    const declaration = node.parent?.type === "variable_declarator" ? node.parent.parent : owner;
    const type = fieldOf(declaration, "type")?.text;
    const whole = type === undefined ? undefined : changed(type, node.text);
    return [...(whole ? [whole] : []), ...withOperatorChanged(node)];
  },
  skip: ({ text }) => `{ if (false) { ${text} } }`,
  negate: (condition) => `(!${condition})`,
  // The compiler refuses a loop whose condition is the constant `false`.
  never: (condition) => `(Boolean.FALSE && (${condition}))`,
  labelOf(node) {
    const [last, ...rest] = /^switch_(rule|block_statement_group)$/.test(node.type) ? childrenOf(node) : [];
    if (!last || last.text.endsWith("default")) return undefined;
    // The branch stays where another label leads to it, and otherwise the compiler would find it unreachable.
    const isShared = rest[0]?.type === "switch_label" || node.previousNamedSibling?.text.endsWith(":");
    return { last, missed: isShared ? replacing(last, "", last.nextSibling ?? last) : replacing(node, "") };
  },
};
