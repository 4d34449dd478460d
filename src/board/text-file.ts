// Reading a text file that a person edits, and what to do when it cannot be read.
import fs from "node:fs";
import { ExpectedError, errorCode, messageOf } from "../system/errors.ts";
import { asText, ifPresent } from "../system/files.ts";
import { Unreadable } from "./document.ts";

/** Turns a refusal by the system into `Unreadable`. A full disk is no fault of the file, so that error passes through. */
export function refusalAsUnreadable<T>(act: () => T): T {
  try {
    return act();
  } catch (error) {
    const code = errorCode(error);
    throw code && code !== "ENOSPC" && code !== "EDQUOT" ? new Unreadable(messageOf(error)) : error;
  }
}

/** Returns undefined if there is no such file. Throws `Unreadable`. */
export function readFileUpTo(file: string, maxMb: number): Buffer | undefined {
  return refusalAsUnreadable(() =>
    ifPresent(() => {
      const stats = fs.statSync(file);
      if (!stats.isFile()) throw new Unreadable("it is not a regular file");
      if (stats.size > maxMb * 1024 * 1024)
        throw new Unreadable(`it is over the limit of ${maxMb} MB; move part of it to another file`);
      return fs.readFileSync(file);
    }),
  );
}

/** Returns undefined if there is no such file. Throws `Unreadable`. */
export function readTextUpTo(file: string, maxMb: number): string | undefined {
  const bytes = readFileUpTo(file, maxMb);
  const text = bytes && asText(bytes);
  if (bytes && text === undefined) throw new Unreadable("it is not UTF-8 text; save it as UTF-8");
  return text;
}

/** Returns the result of `act`. If that throws `Unreadable`, returns what `otherwise` makes of the cause. */
export function ifReadable<T, U = undefined>(act: () => T, otherwise?: (cause: string) => U): T | U {
  try {
    return act();
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return otherwise?.(error.message) as U;
  }
}

/** For a command that cannot go on without the file: `Unreadable` becomes an error for the person. */
export function requireReadable<T>(file: string, act: () => T): T {
  return ifReadable(act, (cause) => {
    throw new ExpectedError(`${file} was left alone: ${cause}.`, "Put that right, then try again.");
  });
}
