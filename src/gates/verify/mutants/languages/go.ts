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
  "short_var_declaration.right": "value",
  "var_spec.value": "value",
  "const_spec.value": "value",
  "keyed_element.value": "part",
  "argument_list.": "part",
  "if_statement.condition": "condition",
  "for_clause.condition": "loop",
};

const PASSES_ERROR_ON = /^if \w*err\w* != nil \{\s*return [^\n]*\s*\}$/i;

function resultTypes(owner: SyntaxNode): string[] {
  const result = fieldOf(owner, "result");
  if (result?.type !== "parameter_list") return result ? [result.text] : [];
  return childrenOf(result).flatMap((one) =>
    Array<string>(Math.max(1, one.childrenForFieldName("name").length)).fill(fieldOf(one, "type")?.text ?? ""),
  );
}

function changed(name: string, type: string): string {
  if (type === "bool") return `!${name}`;
  if (type === "string") return '"mutant"';
  return /^(u?int\d*|float\d+|byte|rune|time\.Duration)$/.test(type) ? `${name}*3 + 7` : `*new(${type})`;
}

export const go: Language = {
  functions: /^(function_declaration|method_declaration|func_literal)$/,
  blocks: /^block$/,
  roleOf(node, place) {
    const { type, text } = node;
    if (type === "defer_statement" || (type === "if_statement" && PASSES_ERROR_ON.test(text))) return "ignored";
    if (type === "return_statement" && /^return nil(, nil)*$/.test(text)) return "ignored";
    if (
      /^(expression|assignment|inc|dec|send|go|break|continue|fallthrough)_statement$/.test(type) ||
      text === "return"
    ) {
      if (!place.endsWith(".")) return undefined;
      return text.startsWith("panic(") ? "error" : isIncidental(node) ? "ignored" : "statement";
    }
    return place === "for_statement." && type.endsWith("_expression") ? "loop" : ROLES[place];
  },
  // The old results are passed as arguments, since Go refuses a variable or an import that is no longer used.
  change(node, owner) {
    // An empty struct is its type's zero value already.
    if (/^[\w.[\]]+\{\}(, nil)?$/.test(node.text)) return [];
    const types = owner ? resultTypes(owner) : [];
    const parameters = types.map((type, index) => `v${index} ${type}`);
    const results = types.map((type, index) => changed(`v${index}`, type));
    const call = `func(${parameters.join(", ")}) (${types.join(", ")}) { return ${results.join(", ")} }(${node.text})`;
    return [...(types.length > 0 ? [call] : []), ...withOperatorChanged(node)];
  },
  skip: ({ text }) => (text === "fallthrough" ? "" : `if false { ${text} }`),
  negate: (condition) => `!(${condition})`,
  never: (condition) => `false && (${condition})`,
  labelOf(node) {
    if (!/^(expression|type|communication)_case$/.test(node.type)) return undefined;
    const last = childrenOf(node).findLast(({ type }) => type !== "statement_list");
    if (!last) return undefined;
    // No value of an unknown type is sure to match nothing, so only a list of conditions can stay in place.
    if (node.type !== "expression_case" || fieldOf(node.parent, "value")) return { last, missed: replacing(node, "") };
    const conditions = childrenOf(last).map(({ text }) => text);
    return { last, missed: replacing(last, ` false && (${conditions.join(" || ")})`) };
  },
  // A call that gives only an error is made for what it does, and its error is a side path.
  effects({ text }, owner) {
    if (!owner || resultTypes(owner).join() !== "error" || !text.endsWith(")")) return undefined;
    const when = (condition: string): string => `func() error { if ${condition} { _ = ${text} }; return nil }()`;
    return { skipped: when("false"), discarded: when("true") };
  },
};
