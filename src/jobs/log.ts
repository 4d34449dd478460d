import fs from "node:fs";
import path from "node:path";
import { masker } from "../agents/secrets.ts";
import { slug } from "../system/text.ts";
import type { JobContext } from "./job.ts";

export interface Log {
  file: string;
  write(text: string): void;
}

/** Past this a log says that it was cut, so that a runaway tool cannot fill the disk. */
const MAX_CHARACTERS = 2_000_000;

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
      written += text.length + 1;
      try {
        fs.appendFileSync(file, `${mask(text)}\n${written > MAX_CHARACTERS ? "[the rest was cut]\n" : ""}`);
      } catch {
        // A log that cannot be written must not end the job that it describes.
      }
    },
  };
}
