// In the runner's process: Playwright's `expect`, with every result reported to the loop, also one that the spec catches.
import { AsyncLocalStorage } from "node:async_hooks";
import { expect } from "playwright/test";
import { messageOf } from "../system/errors.ts";

export interface Assertion {
  /** What was given to `expect`. */
  actual: unknown;
  matcher: string;
  /** It came through `expect.poll`, so `actual` is a function. */
  isPolled: boolean;
}

export interface AssertionListener {
  /** A failed assertion is reported, and not thrown. */
  keepsGoing: boolean;
  onPass(assertion: Assertion): void;
  onFail(assertion: Assertion, error: unknown): void;
  /** An assertion that the spec may forget to await. */
  onPending(settled: Promise<unknown>): void;
}

type Callable = (...args: unknown[]) => unknown;

/** Inside `toPass` and `poll` an assertion is meant to fail until it passes. */
const retrying = new AsyncLocalStorage<true>();

interface Cause {
  assertion: Assertion;
  error: unknown;
}

/** The root cause of each error that a matcher threw. */
const causes = new WeakMap<object, Cause>();

/** How the last finished try of a `toPass` or a `poll` ended, if it threw. */
interface Tries {
  last?: { error: unknown };
}

function recordingTries(body: unknown, tries: Tries): Callable {
  return async () => {
    try {
      const value = await (body as Callable)();
      tries.last = undefined;
      return value;
    } catch (error) {
      tries.last = { error };
      throw error;
    }
  };
}

/** Playwright reports whatever was thrown inside a retry as a failed assertion, even a typo in the spec. */
function causeOf(assertion: Assertion, error: unknown, { last }: Tries): Cause {
  if (last) return causes.get(Object(last.error)) ?? { assertion, error: last.error };
  return { assertion, error: assertion.matcher === "toPass" ? new Error(messageOf(error)) : error };
}

function watchMatcher(matcher: Callable, assertion: Assertion, listener: AssertionListener, tries: Tries): Callable {
  return (...args) => {
    const isFinal = !retrying.getStore();
    const fail = (error: unknown): void => {
      const cause = causeOf(assertion, error, tries);
      causes.set(Object(error), cause);
      if (isFinal) listener.onFail(cause.assertion, cause.error);
      if (!isFinal || !listener.keepsGoing) throw error;
    };
    let result: unknown;
    try {
      const retries = assertion.isPolled || assertion.matcher === "toPass";
      result = retries ? retrying.run(true, matcher, ...args) : matcher(...args);
    } catch (error) {
      return fail(error);
    }
    if (!(result instanceof Promise)) return listener.onPass(assertion);
    const watched = result.then(() => listener.onPass(assertion), fail);
    listener.onPending(watched.catch(() => {}));
    return watched;
  };
}

/** `not`, `resolves` and `rejects` hold more matchers. */
function watchMatchers(
  matchers: object,
  about: Omit<Assertion, "matcher">,
  listener: AssertionListener,
  tries: Tries,
): object {
  return Object.fromEntries(
    Object.entries(matchers).map(([matcher, value]) => [
      matcher,
      typeof value === "function"
        ? watchMatcher(value, { ...about, matcher }, listener, tries)
        : watchMatchers(value, about, listener, tries),
    ]),
  );
}

/** It has no `extend`, since a matcher of the spec's own could pass on anything. A soft assertion is a hard one. */
export function watchedExpect(listener: AssertionListener, real = expect): Callable {
  const through =
    (start: unknown, isPolled: boolean): Callable =>
    (actual, ...rest) => {
      const tries: Tries = {};
      const matchersOf = (value: unknown): Record<string, unknown> => Object((start as Callable)(value, ...rest));
      const matchers = isPolled
        ? matchersOf(recordingTries(actual, tries))
        : { ...matchersOf(actual), toPass: matchersOf(recordingTries(actual, tries)).toPass };
      return watchMatchers(matchers, { actual, isPolled }, listener, tries);
    };
  const { extend: _, ...helpers } = real;
  return Object.assign(through(real, false), helpers, {
    soft: through(real, false),
    poll: through(real.poll, true),
    configure: (options: object) => watchedExpect(listener, real.configure(options)),
  });
}
