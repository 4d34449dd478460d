// What a process prints, kept within bounds however much that is.
import fs from "node:fs";
import path from "node:path";
import type { Readable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { ifPresent } from "./files.ts";

export const KEPT_CHARACTERS = 4000;
/** Of a longer line, only the end is passed on. */
const LONGEST_LINE = 16_000_000;

/** The most that a command may print into a file. */
export const MAX_OUTPUT_MB = 128;
/** What stays of a file that passed the limit. */
const KEPT_BYTES = 1_000_000;
/** A process can write more than a megabyte in each millisecond. */
const POLL_MS = 10;

/**
 * Passes on a stream's text as it comes, in whole lines and without the last line break. It is not readline, which holds
 * a line of any length, and in later Node releases also breaks at U+2028, inside JSON events.
 */
export function inWholeLines(stream: Readable, onLines: (text: string) => void): void {
  let held = "";
  stream.on("data", (text: string) => {
    const end = text.lastIndexOf("\n");
    if (end >= 0) onLines((held + text.slice(0, end + 1)).replaceAll("\r\n", "\n").slice(0, -1));
    held = end >= 0 ? text.slice(end + 1) : held + text;
    if (held.length > 2 * LONGEST_LINE) held = held.slice(-LONGEST_LINE);
  });
  stream.on("close", () => held && onLines(held));
}

export function openOutput(file: string): number {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.rmSync(file, { force: true });
  // In append mode, a process goes on at the new end of a file that was cut.
  return fs.openSync(file, "a+");
}

/**
 * Cuts an open file back to its start and its end whenever it passes the limit. The returned function checks once
 * more, and closes the file.
 */
export function capOutput(fd: number, onCut: () => void = () => {}): () => void {
  let isOpen = true;
  const check = (): void => {
    if (fs.fstatSync(fd).size <= MAX_OUTPUT_MB * 1_000_000) return;
    const end = endOf(fd);
    onCut();
    try {
      fs.ftruncateSync(fd, KEPT_BYTES);
      fs.writeSync(fd, `\n[cut, since it passed ${MAX_OUTPUT_MB} MB]\n${end}`);
    } catch {
      // A full disk is reported by whoever reads the result.
    }
  };
  const timer = setInterval(check, POLL_MS).unref();
  return () => {
    if (!isOpen) return;
    isOpen = false;
    clearInterval(timer);
    check();
    fs.closeSync(fd);
  };
}

function endOf(fd: number): string {
  const bytes = Buffer.alloc(KEPT_CHARACTERS);
  const length = fs.readSync(fd, bytes, 0, bytes.length, Math.max(0, fs.fstatSync(fd).size - bytes.length));
  return stripVTControlCharacters(bytes.toString("utf8", 0, length));
}

export function endOfFile(file: string): string {
  const fd = ifPresent(() => fs.openSync(file, "r"));
  if (fd === undefined) return "";
  const end = endOf(fd);
  fs.closeSync(fd);
  return end;
}
