export interface Flow {
  width: number;
  /** Starts the next piece of work, if there is one now. */
  start(): Promise<unknown> | undefined;
  /** Brings up to date what `start` chooses from. */
  look(): Promise<unknown>;
  /** Resolves when something else may have made work. */
  news?(signal: AbortSignal): Promise<unknown>;
}

/** Keeps `width` pieces of work going until none is left. After a failure none starts, and no paid run is cut off. */
export async function flow({ width, start, look, news }: Flow): Promise<void> {
  const running = new Set<Promise<unknown>>();
  const errors: unknown[] = [];
  const note = (error: unknown): void => void errors.push(error);
  let isStale = false;
  for (;;) {
    while (errors.length === 0 && running.size < width) {
      const work = start()?.catch(note);
      if (!work) break;
      const watched = work.then(() => {
        running.delete(watched);
        isStale = true;
      });
      running.add(watched);
    }
    if (running.size === 0) break;
    const waited = new AbortController();
    const hasRoom = running.size < width && errors.length === 0;
    await Promise.race([...running, ...(hasRoom && news ? [news(waited.signal)] : [])]);
    waited.abort();
    // What ends during a look is not in it.
    for (isStale = true; isStale && errors.length === 0; ) {
      isStale = false;
      await look().catch(note);
    }
  }
  if (errors.length > 0) throw errors[0];
}
