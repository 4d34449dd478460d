const MINUTE = 60_000;

export interface Pace {
  /** The tick advanced something, or the person has just touched the board. */
  moved: boolean;
  /** A task in the loop's court waits for something other than the person. */
  hasWork: boolean;
  /** Something waits for the person. */
  needsPerson: boolean;
  /** Ticks in a row, before this one, in which nothing moved. */
  quietTicks: number;
}

/** How long to sleep. Any change on the board ends the sleep early. */
export function sleepMs({ moved, hasWork, needsPerson, quietTicks }: Pace): number {
  if (moved) return 3 * MINUTE;
  if (hasWork) return 15 * MINUTE;
  if (needsPerson) return 120 * MINUTE;
  return Math.min(30 * 2 ** quietTicks, 120) * MINUTE;
}
