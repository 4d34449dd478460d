import { setTimeout as sleep } from "node:timers/promises";

export interface RetryOptions<T> {
  /** How often to try in all. The default is twice. */
  tries?: number;
  /** The wait before each further try. A list gives the waits one by one. */
  pauseMs?: number | readonly number[];
  /** Ends a wait early, with an `AbortError`. */
  signal?: AbortSignal;
  /** Whether this result calls for another try. It is not asked after the last try. */
  ifResult?(result: T): boolean;
  /** Whether this error calls for another try. It is not asked after the last try. */
  ifError?(error: unknown): boolean;
}

/** Calls `act` until no further try is called for, and settles as its last call did. `act` gets the previous result. */
export async function retry<T>(act: (previous: T | undefined) => Promise<T>, options: RetryOptions<T>): Promise<T> {
  const { tries = 2, pauseMs = 0, signal, ifResult, ifError } = options;
  let previous: T | undefined;
  for (let done = 0; done < tries - 1; done++) {
    try {
      previous = await act(previous);
      if (!ifResult?.(previous)) return previous;
    } catch (error) {
      if (!ifError?.(error)) throw error;
    }
    const pause = typeof pauseMs === "number" ? pauseMs : pauseMs[done];
    if (pause) await sleep(pause, undefined, { signal });
  }
  return act(previous);
}
