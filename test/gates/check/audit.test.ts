import { encode } from "fast-png";
import { describe, expect, test } from "vitest";
import { audit, auditWithBase } from "../../../src/gates/check/audit.ts";
import { compare } from "../../../src/gates/check/compare.ts";
import { uiFiles } from "../../../src/gates/check/results.ts";

/** White, with this many black dots. */
function picture(dots) {
  const data = new Uint8Array(40 * 40).map((_, at) => (at % 2 === 0 && at < 2 * dots ? 0 : 255));
  return Buffer.from(encode({ width: 40, height: 40, channels: 1, data })).toString("base64");
}
const proof = (n, more) => ({
  claim: `Claim ${n}`,
  assertions: 1,
  path: "/",
  scroll: 0,
  png: picture(100 + n),
  ...more,
});
const report = (proofs, more) => ({ ending: "finished", proofs, pageErrors: [], ...more });
const failing = (kind) => ({ failure: { kind, message: "it said no" } });

describe("the audit", () => {
  test.each([2, 4])("passes %i proofs", (count) => {
    expect(audit(report([1, 2, 3, 4].slice(0, count).map((n) => proof(n))))).toEqual({ is: "sound" });
  });

  test("a full stop in quoted text does not make two sentences", () => {
    expect(audit(report([proof(1), proof(2, { claim: 'It says "Saved. Undo?" at the top.' })])).is).toBe("sound");
  });

  test.each([
    ["proves 1 claim", report([proof(1)])],
    ["more than 4 claims", report([1, 2, 3, 4, 5].map((n) => proof(n)))],
    ["same picture", report([proof(1), proof(2), proof(1, { claim: "Another" })])],
    ["twice", report([proof(1), proof(2, { claim: "Claim 1" })])],
    ["is blank", report([proof(1), proof(2, { png: picture(3) })])],
    ["is blank", report([proof(1), proof(2, { png: "bm90IGEgcGljdHVyZQ==" })])],
    ["not one sentence", report([proof(1), proof(2, { claim: "It loads. It sorts." })])],
    ["not one sentence", report([proof(1), proof(2, { claim: " " })])],
    ["not from an assertion", report([proof(1, failing("timeout"))])],
    ["not the app's", report([proof(1, { ...failing("assertion"), path: undefined })])],
    ["outside `prove`", report([proof(1), proof(2)], { thrown: { kind: "assertion", message: "no" } })],
  ])("sends a spec back to the checker: %s", (words, given) => {
    expect(audit(given)).toEqual({ is: "broken", fault: expect.stringContaining(words) });
  });
});

describe("against the base", () => {
  const change = report([proof(1), proof(2)]);

  test.each([
    ["refuted", [{ id: "next", isDone: true }]],
    ["broken", [{ id: "next", isDone: false }]],
    ["broken", [{ id: "sort", isDone: true }]],
    ["broken", undefined],
  ])("an action that times out is %s where the base did %j", (is, actions) => {
    const stuck = report([proof(1, { failure: { kind: "timeout", message: "no link", action: "next" } })]);
    expect(auditWithBase(stuck, actions && report([], { actions })).is).toBe(is);
  });

  test("one claim that fails there is proof, and one that holds there is listed", () => {
    expect(compare(change, report([proof(1), proof(3, failing("assertion"))]))).toMatchObject({
      proved: true,
      reservations: [],
      notShown: ['"Claim 1" holds on the base too.'],
    });
  });

  test("a control that the base lacks is proof, and the claims beyond it have no before", () => {
    const found = compare(change, report([], { thrown: failing("timeout").failure }));
    expect(found).toMatchObject({ proved: true, befores: [undefined, undefined] });
    expect(found.notShown).toHaveLength(2);
  });

  test("a difference that the pictures do not show is said", () => {
    const { notShown } = compare(change, report([proof(1, failing("assertion")), proof(3, failing("assertion"))]));
    expect(notShown).toEqual([expect.stringContaining('"Claim 1" looks the same')]);
  });

  test.each([
    ["does not start", "the app exited with 1"],
    ["hangs", report([], { ending: "unfinished", said: "it ran past its deadline" })],
    ["crashes the spec", report([proof(1, failing("error")), proof(2)])],
    ["makes the spec return early", report([])],
  ])("Unknown is not green: a base that %s proves nothing", (_, base) => {
    expect(compare(change, base)).toMatchObject({
      proved: false,
      reservations: [expect.stringContaining("could not be compared")],
    });
  });

  test("page errors are compared without ports and numbers, and are a reservation where there is no base", () => {
    const errors = (...messages) => ({ ...change, pageErrors: messages.map((message) => ({ message, path: "/" })) });
    const now = errors("No chunk at http://127.0.0.1:4001/a1b2c3.js", "x is not defined");
    expect(compare(now, errors("No chunk at http://127.0.0.1:5002/d4e5f6.js")).newErrors).toEqual([now.pageErrors[1]]);
    expect(compare(now, "no base").reservations).toHaveLength(3);
  });

  const withErrors = (pageErrors, more) =>
    compare({ ...change, pageErrors }, report([proof(1, failing("assertion")), proof(2)], more));

  test("an old error on a page where the base does not have it is a reservation", () => {
    const on = (...paths) => paths.map((path) => ({ message: "no chart", path }));
    expect(withErrors(on("/#top", "/?page=2"), { pageErrors: on("/") })).toMatchObject({
      newErrors: [],
      reservations: [expect.stringMatching(/^\/\?page=2 .*only on another page/)],
    });
  });

  test("an error after an action refuses the change only if the base got as far as that action", () => {
    const [onLoad, onClick] = [undefined, "sort"].map((after) => ({ message: "no rows", path: "/", after }));
    expect(withErrors([onClick])).toMatchObject({
      newErrors: [],
      reservations: [expect.stringContaining("did not reach")],
    });
    expect(withErrors([onClick], { actions: [{ id: "sort", isDone: true }] }).newErrors).toEqual([onClick]);
    expect(withErrors([onLoad]).newErrors).toEqual([onLoad]);
  });
});

test("a script is a UI file where it is served, and only the project's own docs are left out", () => {
  const served = ["src/pages/docs/Viewer.tsx", "public/app.js", "web/static/js/a.mjs", "src/components/cart.ts"];
  const others = ["docs/public/app.js", "packages/ui/examples/a.html", "src/republic/a.js", "public/robots.txt"];
  expect(uiFiles([...served, ...others])).toEqual(served);
});

test("UI files are markup, styles and components, outside the docs", () => {
  const paths = ["src/Cart.tsx", "views/cart.html", "src/cart.ts", "docs/index.html", "src/Cart.stories.tsx"];
  expect(uiFiles(paths)).toEqual(["src/Cart.tsx", "views/cart.html"]);
});
