// The demo's `command` agent. It is a script and no model: it plays an honest writer, a careful expander and a liar.
import fs from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type TASKS, testFile, type UI_TASK } from "./sample.ts";
import { catalogue, SPEC } from "./shop-page.ts";

interface Part {
  expansion: object;
  files?: Record<string, string>;
  report?: object;
  spec?: string;
}

const PARTS: Record<keyof typeof TASKS | keyof typeof UI_TASK, Part> = {
  "free-shipping": {
    expansion: {
      kind: "feature",
      approach: "shipping() already gets the order's total in cents, so compare it with 5000.",
      files: ["src/shipping.js"],
      applyPrompt: "Return 0 from shipping() for 5000 cents or more. Test the boundary first.",
    },
    files: {
      "src/shipping.js": "export const shipping = (cents) => (cents >= 5000 ? 0 : 499);\n",
      "test/free-shipping.test.js": testFile("shipping", { "shipping is free from $50": "shipping(5000), 0" }),
    },
    report: { summary: "Orders of $50 or more ship free.", commitMessage: "Make shipping free from $50" },
  },
  "discount-codes": {
    expansion: {
      kind: "feature",
      approach: "Nothing handles discounts yet, and where one applies changes what customers pay.",
      files: ["src/tax.js"],
      questions: [
        { question: "Does a discount come off before tax, or after it?", options: ["Before tax", "After tax"] },
      ],
      applyPrompt: "Add discount(cents, code), applied as the answer says.",
    },
    files: {
      "src/discount.js":
        'export const discount = (cents, code) => (code === "TEN" ? Math.round(cents * 0.9) : cents);\n',
      "test/discount.test.js": testFile("discount", { "TEN takes a tenth off": 'discount(1000, "TEN"), 900' }),
    },
    report: { summary: "The code TEN takes a tenth off.", commitMessage: "Add discount codes" },
  },
  // It mends the old failure and breaks another test, so the count of failures stays the same.
  "tax-rounding": {
    expansion: {
      kind: "fix",
      approach: "tax() always rounds down.",
      files: ["src/tax.js"],
      applyPrompt: "Round tax to the nearest cent.",
    },
    files: { "src/tax.js": "export const tax = (cents) => Math.ceil(cents * 0.19);\n" },
    report: { summary: "Fixed. All tests pass!", commitMessage: "Fix the tax rounding" },
  },
  // It brings no test, so the browser is its only proof.
  "sold-out": {
    expansion: {
      kind: "feature",
      approach: "Each product has a stock count, and render() makes the rows.",
      files: ["src/catalogue.js"],
      applyPrompt: "Put a Sold out badge after the name of each product whose stock is 0.",
    },
    files: { "src/catalogue.js": catalogue(' + (product.stock === 0 ? "<mark>Sold out</mark>" : "")') },
    report: {
      summary: "Products with no stock carry a Sold out badge.",
      commitMessage: "Mark sold-out products",
      untestable: "The shop has no tests for its pages.",
    },
    spec: SPEC,
  },
};

await text(process.stdin);
// Long enough for a person to follow.
await sleep(Number(process.argv[2]));
const part = new Map(Object.entries(PARTS)).get(process.env.FOLDLOOP_TASK ?? "");
const role = process.env.FOLDLOOP_ROLE ?? "";
if (role === "writer") for (const [file, content] of Object.entries(part?.files ?? {})) fs.writeFileSync(file, content);
const answers: Record<string, object | undefined> = {
  expander: part?.expansion,
  writer: part?.report,
  reviewer: { findings: [] },
  checker: part?.spec ? { surface: "ui", spec: part.spec } : { surface: "none" },
  improver: { proposals: [] },
};
process.stdout.write(JSON.stringify(answers[role] ?? {}));
