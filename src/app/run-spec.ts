// In the runner's process: runs a spec, and records what it did, without relying on the spec's word.
import { pathToFileURL } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { errors, type Locator, type Page } from "playwright/test";
import { messageOf } from "../system/errors.ts";
import { clip } from "../system/text.ts";
import { guard } from "./guards.ts";
import { type Action, type ClaimResult, pathIn, type RunRequest, type SpecFailure, type SpecReport } from "./report.ts";
import { type Assertion, watchedExpect } from "./watched-expect.ts";

/** The `prove` that is under way. */
interface OpenClaim {
  proof: ClaimResult;
  /** What its last assertion on the page was about, which is what the picture must show. */
  subject: { page: Page; locator?: Locator };
  hasRead: boolean;
}

/** Playwright reports these as failed assertions, but they say nothing about the app. */
const BAD_LOCATOR =
  /strict mode violation|while parsing (css )?selector|Unknown engine|is not a valid (selector|XPath)/;
const MOST_PROOFS = 5;
const MOST_PAGE_ERRORS = 50;

/** The action that each error came from. */
const actionOf = new WeakMap<object, string>();

export function errorText(error: unknown): string {
  return clip(stripVTControlCharacters(messageOf(error)).trim(), 1500);
}

function failureOf(error: unknown, isAboutPage = false): SpecFailure {
  const message = errorText(error);
  if (error instanceof errors.TimeoutError) return { kind: "timeout", message, action: actionOf.get(error) };
  const isAssertion = isAboutPage && error instanceof Error && "matcherResult" in error && !BAD_LOCATOR.test(message);
  return { kind: isAssertion ? "assertion" : "error", message };
}

/** Fills in `report`. It resolves when the spec has ended, or as soon as nothing that it does next could matter. */
export async function runSpec(
  page: Page,
  { url, retrace }: RunRequest,
  specFile: string,
  report: SpecReport,
): Promise<void> {
  let open: OpenClaim | undefined;
  let hasRead = false;
  const actions: Action[] = [];
  report.actions = actions;
  /** The last action since a page was loaded. */
  let after: string | undefined;
  const pending: Promise<unknown>[] = [];
  let stop = (): void => {};
  const stopped = new Promise<void>((resolve) => {
    stop = resolve;
  });
  /** The promise never settles, so the spec can neither go on nor catch an error. */
  const abandon = (): Promise<never> => {
    stop();
    return new Promise(() => {});
  };
  const violate = (rule: string): Promise<never> => {
    report.breach ??= rule;
    return abandon();
  };

  // These are taken now, since the spec could replace them.
  const { screenshot, evaluate, url: addressOf } = page;
  const { subjectOf, asLoop } = await guard(page, {
    onViolation: violate,
    onRead() {
      hasRead = true;
      if (open) open.hasRead = true;
    },
    async onAction(what, act) {
      // Counted within each claim, since on the base an earlier one may have ended early.
      const step = `${open ? "in" : "before"} ${report.proofs.length}: ${what} #`;
      const action = { id: step + actions.filter(({ id }) => id.startsWith(step)).length, isDone: false };
      actions.push(action);
      after = action.id;
      try {
        const result = await act();
        action.isDone = true;
        return result;
      } catch (error) {
        actionOf.set(Object(error), action.id);
        throw error;
      } finally {
        if (action.id === retrace?.until) await abandon();
      }
    },
  });
  // Only what a GET loads can be opened again on the base.
  page.on("request", (request) => {
    if (request.isNavigationRequest() && request.method() === "GET" && !request.frame().parentFrame())
      after = undefined;
  });
  page.context().on("weberror", (thrown) => {
    const path = pathIn(url, addressOf.call(thrown.page() ?? page));
    const message = errorText(thrown.error());
    const isKnown = report.pageErrors.some(
      (known) => known.message === message && known.path === path && (!known.after || known.after === after),
    );
    if (path === undefined || isKnown || report.pageErrors.length >= MOST_PAGE_ERRORS) return;
    report.pageErrors.push({ message, path, after });
  });

  /** `expect(page).toBeTruthy()` is about an object, and not about what the app shows. */
  const looksAtPage = ({ actual, matcher }: Assertion): OpenClaim["subject"] | undefined =>
    /^to(Be(Attached|Checked|Disabled|Editable|Empty|Enabled|Focused|Hidden|InViewport|Visible)$|Contain(Text|Class)|MatchAria|Have(?!Property|Length|Been))/.test(
      matcher,
    )
      ? subjectOf(actual)
      : undefined;
  const expect = watchedExpect({
    keepsGoing: retrace?.until !== undefined,
    onPending: (settled) => pending.push(settled),
    onPass(assertion) {
      if (!open) return;
      const subject = looksAtPage(assertion);
      // A value may be cut, counted or parsed on its way from the page, so it cannot be traced.
      if (subject || open.hasRead) open.proof.assertions += 1;
      if (subject) open.subject = subject;
    },
    onFail(assertion, error) {
      const subject = looksAtPage(assertion);
      const failure = failureOf(error, subject !== undefined || hasRead);
      if (!open) report.thrown ??= failure;
      else if (!open.proof.failure) {
        open.proof.failure = failure;
        if (subject) open.subject = { page: subject.page };
      }
    },
  });

  const picture = async ({ proof, subject }: OpenClaim): Promise<void> => {
    const inPage = (script: string): Promise<unknown> => asLoop(() => evaluate.call(subject.page, script));
    const target = proof.failure ? undefined : subject.locator?.first();
    if (await target?.isVisible())
      await asLoop(() => target?.scrollIntoViewIfNeeded({ timeout: 2000 }))?.catch(() => {});
    const top = retrace?.scrolls[report.proofs.length];
    if (top && proof.failure) await inPage(`scrollTo({ top: ${top}, behavior: "instant" })`);
    proof.scroll = Number(await inPage("scrollY")) || 0;
    proof.path = pathIn(url, addressOf.call(subject.page));
    proof.png = (await screenshot.call(subject.page, { animations: "disabled", timeout: 30_000 })).toString("base64");
    if (proof.failure && !retrace) proof.outline = clip(await subject.page.locator("body").ariaSnapshot(), 1500);
  };

  const prove = async (claim: unknown, body: unknown): Promise<void> => {
    if (open) return violate("it starts a `prove` before the last has ended: await each, and nest none");
    if (typeof claim !== "string" || typeof body !== "function") return violate("`prove` takes a claim and a function");
    const proof: ClaimResult = { claim: clip(claim, 1000), assertions: 0, scroll: 0 };
    const own: OpenClaim = { proof, subject: { page }, hasRead: false };
    open = own;
    try {
      await body();
    } catch (error) {
      proof.failure ??= failureOf(error);
    }
    await Promise.all(pending.splice(0));
    await picture(own).catch((error: unknown) => {
      proof.failure ??= { kind: "error", message: `no picture could be taken: ${errorText(error)}` };
    });
    report.proofs.push(proof);
    open = undefined;
    if ((proof.failure && !retrace) || report.proofs.length >= MOST_PROOFS) await abandon();
  };

  const whole = async (): Promise<void> => {
    const { default: spec } = await import(pathToFileURL(specFile).href);
    if (typeof spec !== "function") return violate("its default export is not a function");
    await spec({ page, url, expect, prove });
    if (open) return violate("it ends before its last `prove` has: await each");
    await Promise.all(pending);
  };
  const thrown = (error: unknown): void => {
    report.thrown ??= failureOf(error);
  };
  process.on("unhandledRejection", thrown).on("uncaughtException", thrown);
  await Promise.race([stopped, whole().catch(thrown)]);

  const { pageErrors } = report;
  for (const path of retrace?.paths ?? []) {
    if (!pageErrors.some((known) => known.path === path)) await page.goto(url + path).catch(() => {});
    await page.waitForLoadState("networkidle", { timeout: 2000 }).catch(() => {});
  }
}
