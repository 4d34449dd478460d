import fs from "node:fs";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import { masker } from "../agents/secrets.ts";
import { slug } from "../system/text.ts";
import type { JobContext } from "./job.ts";

export interface Log {
  file: string;
  write(text: string): void;
}

/** Past this a log says that it was cut, so that a runaway tool cannot fill the disk. */
const MAX_CHARACTERS = 2_000_000;
/** A short write counts as this long, which also limits the number of writes to the disk. */
const LEAST_CHARACTERS = 40;
/** A secret that lies across the cut must be whole when it is masked. */
const MARGIN = 50_000;

/** A new log for one job. Names sort by time. Known secrets are masked. */
export function openLog({ logDir, repository, settings }: JobContext, title: string): Log {
  fs.mkdirSync(logDir, { recursive: true });
  const file = path.join(logDir, `${new Date().toISOString().replace(/[:.]/g, "-")}-${slug(title)}.log`);
  const mask = masker(repository, settings);
  let written = 0;
  return {
    file,
    write(text) {
      if (written > MAX_CHARACTERS) return;
      const room = MAX_CHARACTERS - written;
      written += Math.max(text.length + 1, LEAST_CHARACTERS);
      const kept = mask(text.slice(0, room + MARGIN)).slice(0, written > MAX_CHARACTERS ? room : undefined);
      try {
        fs.appendFileSync(file, `${kept}\n${written > MAX_CHARACTERS ? "[the rest was cut]\n" : ""}`);
      } catch {
        // A log that cannot be written must not end the job that it describes.
      }
    },
  };
}

const LOGGED_BYTES = 500_000;

/** Logs a command whose output is in a file: its start, and of a long one its end. */
export async function logOutput(
  context: JobContext,
  title: string,
  line: string,
  file: string,
  lastOutput: string,
  ending: string,
): Promise<void> {
  const start = fs.existsSync(file) ? await buffer(fs.createReadStream(file, { end: LOGGED_BYTES - 1 })) : "";
  const end = start.length < LOGGED_BYTES ? "" : `\n[cut; it ended with]\n${lastOutput}`;
  openLog(context, title).write(`$ ${line}\n${stripVTControlCharacters(start.toString())}${end}\n[${ending}]`);
}
