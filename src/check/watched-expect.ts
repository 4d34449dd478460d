// In the runner's process: Playwright's `expect`, with every result told to the loop, also one that the spec catches.
import { AsyncLocalStorage } from "node:async_hooks";
import { expect } from "playwright/test";

export interface Assertion {
  /** What was given to `expect`. */
  actual: unknown;
  matcher: string;
  /** It came through `expect.poll`, so `actual` is a function. */
  isPolled: boolean;
}

export interface Watcher {
  onPass(assertion: Assertion): void;
  onFail(assertion: Assertion, error: unknown): void;
  /** An assertion that the spec may forget to await. */
  onPending(settled: Promise<unknown>): void;
}

type Callable = (...args: unknown[]) => unknown;

/** Inside `toPass` and `poll` an assertion is meant to fail until it passes. */
const retrying = new AsyncLocalStorage<true>();

function watchMatcher(matcher: Callable, assertion: Assertion, watcher: Watcher): Callable {
  return (...args) => {
    const isFinal = !retrying.getStore();
    const fail = (error: unknown): never => {
      if (isFinal) watcher.onFail(assertion, error);
      throw error;
    };
    let result: unknown;
    try {
      const retries = assertion.isPolled || assertion.matcher === "toPass";
      result = retries ? retrying.run(true, matcher, ...args) : matcher(...args);
    } catch (error) {
      fail(error);
    }
    if (!(result instanceof Promise)) return watcher.onPass(assertion);
    const watched = result.then(() => watcher.onPass(assertion), fail);
    watcher.onPending(watched.catch(() => {}));
    return watched;
  };
}

/** `not`, `resolves` and `rejects` hold more matchers. */
function watchMatchers(matchers: object, about: Omit<Assertion, "matcher">, watcher: Watcher): object {
  return Object.fromEntries(
    Object.entries(matchers).map(([matcher, value]) => [
      matcher,
      typeof value === "function"
        ? watchMatcher(value, { ...about, matcher }, watcher)
        : watchMatchers(value, about, watcher),
    ]),
  );
}

/** It has no `extend`, since a matcher of the spec's own could pass on anything. A soft assertion is a hard one. */
export function watchedExpect(watcher: Watcher, real = expect): Callable {
  const through =
    (start: unknown, isPolled: boolean): Callable =>
    (actual, ...rest) =>
      watchMatchers(Object((start as Callable)(actual, ...rest)), { actual, isPolled }, watcher);
  const { extend: _, ...helpers } = real;
  return Object.assign(through(real, false), helpers, {
    soft: through(real, false),
    poll: through(real.poll, true),
    configure: (options: object) => watchedExpect(watcher, real.configure(options)),
  });
}
