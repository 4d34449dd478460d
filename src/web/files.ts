// The only files of the board that are ever served. A request picks from these lists, and never names a path.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { BoardPlace } from "../board/board.ts";
import { type EvidenceEntry, taskEvidence } from "../board/evidence.ts";
import { personsEvidence } from "../board/own-evidence.ts";
import type { VerdictRecord } from "../board/run.ts";
import type { Task } from "../board/task.ts";
import { asText, ifPresent } from "../system/files.ts";
import { visible } from "./prose.ts";
import type { OwnFile } from "./shapes.ts";

export interface Served {
  bytes: Buffer;
  type: string;
}

const MAX_FILES = 100;
const MAX_BYTES = 25 * 1024 * 1024;
/** Not SVG, which is a document that can hold a script. */
const IMAGE = /\.(png|jpe?g|gif|webp|avif)$/i;

/** With every link followed. */
export function isInside(dir: string, file: string): boolean {
  try {
    return fs.realpathSync(file).startsWith(fs.realpathSync(dir) + path.sep);
  } catch {
    return false;
  }
}

function readInside(dir: string, file: string): Buffer | undefined {
  if (!isInside(dir, file)) return undefined;
  return ifPresent(() => {
    // Not a link that has just been swapped in, and no waiting on a pipe.
    const fd = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
    try {
      const stats = fs.fstatSync(fd);
      return stats.isFile() && stats.size <= MAX_BYTES ? fs.readFileSync(fd) : undefined;
    } finally {
      fs.closeSync(fd);
    }
  });
}

/** The pictures that a standing verdict names and the loop's manifest bears out, by file name. */
export function proofPictures(dir: string, task: Task, verdict: VerdictRecord | undefined): Map<string, EvidenceEntry> {
  const named = new Set(verdict?.shots?.flatMap(({ after, before }) => [after, before]));
  if (named.size === 0) return new Map();
  return new Map([...taskEvidence(dir, task)].filter(([name, file]) => named.has(name) && isInside(dir, file.path)));
}

export function readProof(
  dir: string,
  task: Task,
  verdict: VerdictRecord | undefined,
  name: string,
): Served | undefined {
  const picture = proofPictures(dir, task, verdict).get(name);
  const bytes = picture && readInside(dir, picture.path);
  const isIntact = bytes && createHash("sha256").update(bytes).digest("hex") === picture.hash;
  return isIntact ? { bytes, type: "image/png" } : undefined;
}

/** Whatever in a task's evidence folders is not provably the loop's. */
export function ownFiles(place: BoardPlace, task: Task): OwnFile[] {
  return personsEvidence(place, task)
    .filter((file) => isInside(place.dir, file.path))
    .slice(0, MAX_FILES)
    .map(({ id, name }) => ({ path: `${id}/${name}`, name: visible(name), isImage: IMAGE.test(name) }));
}

/** A picture as a picture, any text (HTML and SVG too) as plain text, and the rest as a download. */
export function readOwn(place: BoardPlace, task: Task, wanted: string): Served | undefined {
  const { dir } = place;
  const file = ownFiles(place, task).find((one) => one.path === wanted);
  const bytes = file && readInside(dir, path.join(dir, "evidence", file.path));
  if (!bytes) return undefined;
  const ending = IMAGE.exec(wanted)?.[1]?.toLowerCase().replace("jpg", "jpeg");
  if (ending) return { bytes, type: `image/${ending}` };
  return { bytes, type: asText(bytes) === undefined ? "application/octet-stream" : "text/plain; charset=utf-8" };
}
