/** A check run or a commit status; of several with one name, the latest. */
export interface Check {
  name: string;
  /** `void`: it ended without judging the code: cancelled, stale, or waiting for someone to allow it. */
  state: "pending" | "passed" | "failed" | "skipped" | "void";
  url: string | undefined;
  /** What the host says of a failure: its summary and annotations, clipped. */
  details: string;
}

/** What a host says about CI. */
export interface Checks {
  /** Check runs and statuses together. None is an empty list. */
  checks(commit: string): Promise<Check[]>;
}

/** Each call of `Checks`, as `make` makes it. */
export function checksBy(make: <Name extends keyof Checks>(name: Name) => Checks[Name]): Checks {
  return { checks: make("checks") };
}
