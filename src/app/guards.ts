// In the runner's process: a spec may do what a user can. It may not write the page that it then asserts on.
import type { Locator, Page } from "playwright/test";

type Method = (this: unknown, ...args: unknown[]) => unknown;

const RUNS_SCRIPT = ["evaluate", "evaluateHandle", "evaluateAll", "$eval", "$$eval", "waitForFunction"];
const SETS_CONTENT = ["setContent", "addScriptTag", "addStyleTag", "addInitScript", "showOverlay", "showChapter"];
const MOCKS = ["route", "routeFromHAR", "routeWebSocket", "exposeFunction", "exposeBinding"];
const BYPASSES = ["newCDPSession", "newBrowserCDPSession", "newContext"];
const READS = [
  ...["textContent", "innerText", "innerHTML", "allTextContents", "allInnerTexts", "inputValue", "getAttribute"],
  ...["count", "title", "content", "boundingBox", "ariaSnapshot"],
  ...["isVisible", "isHidden", "isChecked", "isEnabled", "isDisabled", "isEditable"],
];
const ACTS = [
  ...["click", "dblclick", "tap", "hover", "focus", "blur", "check", "uncheck", "setChecked", "selectOption"],
  ...["fill", "clear", "type", "press", "pressSequentially", "insertText", "setInputFiles", "selectText"],
  ...["dragTo", "dragAndDrop", "dispatchEvent", "scrollIntoViewIfNeeded", "down", "up", "move", "wheel"],
];

export interface Guards {
  /** The page that a locator or a page stands for; undefined for any other value. */
  subjectOf(value: unknown): { page: Page; locator?: Locator } | undefined;
  /** Lets one call of the loop's own through. */
  asLoop<T>(call: () => T): T;
}

export interface GuardListener {
  onViolation(rule: string): void;
  onRead(): void;
  /** `act` carries the action out. */
  onAction(what: string, act: () => unknown): Promise<unknown>;
}

/** Changes Playwright's classes, so that the rule holds for every page, frame and locator that the spec can reach. */
export async function guard(page: Page, { onViolation, onRead, onAction }: GuardListener): Promise<Guards> {
  const classOf = (value: object): Record<string, Method> => Object.getPrototypeOf(value);
  const element = classOf(await page.evaluateHandle("document.documentElement"));
  const [pages, frames, locators] = [classOf(page), classOf(page.mainFrame()), classOf(page.locator("html"))];
  const contexts = classOf(page.context());
  const others = [page.context().browser(), page.screencast].flatMap((value) => (value ? [classOf(value)] : []));

  let isLoop = false;
  const asLoop = <T>(call: () => T): T => {
    const was = isLoop;
    isLoop = true;
    try {
      return call();
    } finally {
      isLoop = was;
    }
  };
  const replace = (
    owner: Record<string, Method>,
    name: string,
    by: (call: () => unknown, args: unknown[], self: unknown) => unknown,
  ): void => {
    const original = owner[name];
    if (typeof original !== "function") return;
    owner[name] = function (...args): unknown {
      return isLoop ? original.apply(this, args) : by(() => original.apply(this, args), args, this);
    };
  };
  const refuse = (what: string): never => {
    const rule = `it uses ${what}, and a spec may only do what a user can: no script in the page, no content of its own and no mocked requests`;
    onViolation(rule);
    throw new Error(rule);
  };

  for (const owner of [pages, frames, locators, contexts, classOf(element), element, ...others]) {
    for (const name of [...RUNS_SCRIPT, ...SETS_CONTENT, ...MOCKS, ...BYPASSES]) {
      replace(owner, name, () => refuse(`\`${name}\``));
    }
    for (const name of READS) {
      replace(owner, name, async (call) => {
        // Playwright itself reads some of these with a script.
        const value = await asLoop(call);
        onRead();
        return value;
      });
    }
  }
  for (const name of ACTS) {
    replace(locators, name, (call, _, locator) => onAction(`${name} ${locator}`, call));
    replace(pages, name, (call, [selector]) => onAction(`${name} ${selector}`, call));
    for (const owner of [classOf(page.keyboard), classOf(page.mouse), classOf(page.touchscreen), element]) {
      replace(owner, name, (call) => onAction(name, call));
    }
  }
  replace(pages, "url", (call) => {
    onRead();
    return call();
  });
  replace(contexts, "removeAllListeners", () => refuse("`removeAllListeners`"));
  replace(frames, "goto", (call, [address]) =>
    /^\s*(javascript|data|file|blob):/i.test(String(address)) ? refuse("an address that is not the app's") : call(),
  );

  const isA = (owner: object, value: unknown): boolean => Object.prototype.isPrototypeOf.call(owner, Object(value));
  return {
    asLoop,
    subjectOf(value) {
      if (isA(locators, value)) return { page: (value as Locator).page(), locator: value as Locator };
      return isA(pages, value) ? { page: value as Page } : undefined;
    },
  };
}
