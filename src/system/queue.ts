/** Runs `act` once the queue has a free place, and settles as `act` does. */
export type Queue = <T>(act: () => Promise<T>) => Promise<T>;

/** A first-in, first-out queue inside this process that runs at most `width` calls at a time. */
export function createQueue(width = 1): Queue {
  const waiting: (() => void)[] = [];
  let running = 0;
  return async (act) => {
    if (running < width) running++;
    else await new Promise<void>((start) => waiting.push(start));
    try {
      return await act();
    } finally {
      // The place goes straight to the next in line, so that a newcomer cannot take it first.
      const next = waiting.shift();
      if (next) next();
      else running--;
    }
  };
}
