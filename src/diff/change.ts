import { oneLine, plural } from "../system/text.ts";

/** One file as one commit has it. */
export interface Version {
  path: string;
  mode: string;
  blob: string;
  /** Empty unless a check needs this kind of file. It comes from the blob, so no git attribute can hide a line. */
  text: string;
}

/** Added with no `before`, deleted with no `after`, and renamed where the paths differ. */
export interface ChangedFile {
  before: Version | undefined;
  after: Version | undefined;
}

export const SUBMODULE = "160000";

/** Reads `git diff --raw -z --no-abbrev`. */
export function parseRawDiff(raw: string): ChangedFile[] {
  const fields = raw.split("\0");
  const files: ChangedFile[] = [];
  const version = (path = "", mode = "", blob = ""): Version | undefined =>
    Number(mode) === 0 ? undefined : { path, mode, blob, text: "" };
  for (let at = 0; fields[at]; ) {
    const [oldMode, newMode, oldBlob, newBlob, status = ""] = (fields[at++] ?? "").slice(1).split(" ");
    const oldPath = fields[at++];
    const newPath = /^[RC]/.test(status) ? fields[at++] : oldPath;
    files.push({
      before: status.startsWith("C") ? undefined : version(oldPath, oldMode, oldBlob),
      after: version(newPath, newMode, newBlob),
    });
  }
  return files;
}

export function pathOf({ before, after }: ChangedFile): string {
  return (after ?? before)?.path ?? "";
}

export function versionsOf({ before, after }: ChangedFile): Version[] {
  return [before, after].filter((version) => version !== undefined);
}

/** Old and new, each once. */
export function pathsOf(files: readonly ChangedFile[]): string[] {
  return [...new Set(files.flatMap(versionsOf).map(({ path }) => path))];
}

export function renamesOf(files: readonly ChangedFile[]): Map<string, string> {
  return new Map(
    files.flatMap(({ before, after }) =>
      before && after && before.path !== after.path ? [[before.path, after.path] as const] : [],
    ),
  );
}

/** The multiset difference: each of `others` removes one item that has the same key. */
export function subtract<T>(items: readonly T[], others: readonly T[], key: (item: T) => string): T[] {
  const counts = new Map<string, number>();
  for (const other of others) counts.set(key(other), (counts.get(key(other)) ?? 0) + 1);
  return items.filter((item) => {
    const left = counts.get(key(item)) ?? 0;
    counts.set(key(item), left - 1);
    return left <= 0;
  });
}

/** Joins names for a sentence. Past `most` of them, the rest are only counted. */
export function listed(names: readonly string[], most = 8): string {
  const distinct = [...new Set(names.map((name) => oneLine(name, 400)))];
  const more = distinct.length > most ? `; and ${plural(distinct.length - most, "other")}` : "";
  return distinct.slice(0, most).join("; ") + more;
}

/** A change, as the commit that it starts from and the one that holds it. */
export interface CommitRange {
  base: string;
  commit: string;
}
