export const EXIT = { fine: 0, refused: 1, wrong: 2, later: 75 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** A failure that is no bug. It is shown as its cause and a next step, never as a stack trace. */
export class ExpectedError extends Error {
  constructor(
    cause: string,
    readonly next: string,
    readonly exitCode: ExitCode = EXIT.wrong,
  ) {
    super(cause);
  }
}

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function diskFull(where: string): ExpectedError {
  return new ExpectedError(
    `The disk is full (${where}).`,
    "Free some space; the work goes on where it stopped.",
    EXIT.later,
  );
}

/** Turns an error from the operating system into an `ExpectedError`. Returns undefined for a bug. */
export function asExpectedError(error: unknown): ExpectedError | undefined {
  if (error instanceof ExpectedError) return error;
  const code = errorCode(error);
  if (code === "ENOSPC" || code === "EDQUOT") return diskFull(messageOf(error));
  if (error instanceof Error && "syscall" in error) {
    return new ExpectedError(
      `The system refused: ${error.message}`,
      "Check that path and its permissions, then try again.",
    );
  }
  return undefined;
}
