import { stripVTControlCharacters, styleText } from "node:util";
import type { ExpectedError } from "../system/errors.ts";

export type Style = "bold" | "dim" | "green" | "yellow" | "red" | "cyan";

/** Outside text, with nothing left in it that a terminal would obey. */
export function inert(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, "");
}

export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text, { validateStream: false }) : text;
}

/** A result: stdout. */
export function say(text = ""): void {
  process.stdout.write(`${text}\n`);
}

/** Progress, or a hint beside a result: stderr. */
export function note(text = ""): void {
  process.stderr.write(`${text}\n`);
}

export function printError(failure: ExpectedError): void {
  note(`${paint("red", "foldloop:", process.stderr)} ${inert(failure.message)}\n${inert(failure.next)}`);
}
