// JavaScript and TypeScript.
import type { SyntaxNode } from "../../../../system/syntax.ts";
import { childrenOf, fieldOf, isBlank, isIncidental, type Language, type Role, replacing } from "./language.ts";

/** A changed value stays truthy, and a plain one keeps its type, so that only a test which looks at the value notices. */
const HELPERS = `
function foldloopChange(v, depth = 0) {
  const inner = (one) => (depth < 3 ? foldloopChange(one, depth + 1) : one);
  if (v === null || v === undefined) return 1;
  if (typeof v === "boolean") return !v;
  if (typeof v === "number") return isFinite(v) ? v * 3 + 7 : 0;
  if (typeof v === "bigint") return v + BigInt(7);
  if (typeof v === "string") return "mutant";
  if (typeof v === "function") return function () {};
  if (typeof v.then === "function") return v.then(inner);
  if (Array.isArray(v)) return v.length ? v.concat(v.slice(0, 1)).map(inner) : [0];
  const isPlain = [null, Object.prototype].includes(Object.getPrototypeOf(v));
  return isPlain ? Object.fromEntries(Object.keys(v).map((key) => [key, inner(v[key])])) : {};
}
function foldloopNudge(v, keepsLength) {
  if (Number.isFinite(v)) return Number.isInteger(v) ? v + Math.floor(Math.abs(v) / 10) + 1 : v * 1.1;
  if (v && typeof v.then === "function") return v.then((one) => foldloopNudge(one, keepsLength));
  if (v instanceof Set) return new Set(foldloopChange(Array.from(v)).concat("mutant"));
  if (v instanceof Map) return new Map(Array.from(v, (one) => [one[0], foldloopChange(one[1])]).concat([["mutant", 1]]));
  if (v instanceof Date) return new Date(v.getTime() + 4e10);
  return Array.isArray(v) && (keepsLength || !v.length) ? v.map((one) => foldloopChange(one)) : foldloopChange(v);
}
function foldloopDiscard(v) {
  return v && typeof v.then === "function" ? v.then(() => {}) : undefined;
}
`;

const ROLES: Record<string, Role> = {
  "return_statement.": "result",
  "arrow_function.body": "result",
  "variable_declarator.value": "value",
  "assignment_expression.right": "value",
  "augmented_assignment_expression.right": "value",
  "field_definition.value": "value",
  "public_field_definition.value": "value",
  "export_statement.value": "value",
  "for_in_statement.right": "value",
  "pair.value": "part",
  "arguments.": "part",
  "array.": "part",
  "assignment_pattern.right": "part",
  "required_parameter.value": "part",
  "if_statement.condition": "condition",
  "while_statement.condition": "loop",
  "do_statement.condition": "loop",
};

const WAITS = /^(await )?new Promise(<void>)?\(\(?(\w+)\)? => setTimeout\(\3, [^;\n]*\)\);?$/;

/** What only hands names on, as `require("a")` and `module.exports = { a, b }` do. */
const isLinking = (node: SyntaxNode): boolean =>
  /^(await import|require)\(/.test(node.text) ||
  (/^(module\.)?exports\b|^export default/.test(node.parent?.text ?? "") &&
    /^[\w$\s{},:.]+$/.test(node.text) &&
    !/\b(\d|true|false)/.test(node.text));

function statementRole(node: SyntaxNode): Role | undefined {
  const [expression] = childrenOf(node);
  if (expression?.type === "string" || isIncidental(node)) return "ignored";
  const assigned = expression?.type.endsWith("assignment_expression") ? fieldOf(expression, "right") : undefined;
  return assigned && !isBlank(assigned) ? undefined : "statement";
}

export const javascript: Language = {
  functions: /^((generator_)?function(_declaration|_expression)?|arrow_function|method_definition)$/,
  blocks: /^(statement_block|class_body)$/,
  roleOf(node, place) {
    if (node.type === "throw_statement") return "error";
    if (WAITS.test(node.text)) return "ignored";
    if (node.type === "expression_statement") return statementRole(node);
    if (/^(break|continue|return);?$/.test(node.text) && node.type.endsWith("_statement")) return "statement";
    if (/^(spread_element|class)$/.test(node.type)) return undefined;
    return ROLES[place] && isLinking(node) ? "ignored" : ROLES[place];
  },
  change: ({ text }) => [
    /^\[\s*\]$/.test(text) ? "[0]" : text === "{}" ? "{ mutant: 1 }" : ` foldloopChange((${text}))`,
  ],
  nudge: (node) =>
    ` foldloopNudge((${node.text}), ${/\.(map|sort|toSorted)$/.test(fieldOf(node, "function")?.text ?? "")})`,
  skip: ({ text }) => `{ if (false) { ${text} } }`,
  negate: (condition) => `(!${condition})`,
  never: (condition) => `(false && ${condition})`,
  labelOf(node) {
    const last = node.type === "switch_case" ? fieldOf(node, "value") : undefined;
    return last && { last, missed: replacing(last, " NaN") };
  },
  effects: ({ type, text }) =>
    /^(call|await|assignment)_expression$/.test(type)
      ? {
          skipped: /\.then\(|^Promise\.|^fetch\(/.test(text) ? " Promise.resolve()" : " undefined",
          discarded: ` foldloopDiscard(${text})`,
        }
      : undefined,
  // A type checker or a linter in the test command would otherwise refuse the mutant before any test ran.
  complete: (text) => text.replace(/^\uFEFF?(#!.*\n)?/, "$&// @ts-nocheck\n/* eslint-disable */\n") + HELPERS,
};
