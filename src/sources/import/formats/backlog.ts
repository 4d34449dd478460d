import path from "node:path";
import { openDocument, splitLines, Unreadable } from "../../../board/document.ts";
import { type Frontmatter, readFrontmatter, valuesOf } from "../../../board/frontmatter.ts";
import { ifReadable } from "../../../board/text-file.ts";
import {
  type EntryName,
  type EntryStatus,
  nameOf,
  type ParsedSource,
  type SourceEntry,
  stateNamed,
  statusNamed,
  type TextPart,
} from "../source.ts";
import { bullets, listOf } from "./fields.ts";
import { readPage, textIn } from "./markdown.ts";

export interface BacklogFile {
  /** From the backlog's folder. */
  file: string;
  /** Throws `Unreadable`. */
  read(): string;
}

interface BacklogEntry extends SourceEntry {
  parent: string | undefined;
  /** Set once a card has been dragged on Backlog.md's board. */
  ordinal: number;
}

const FILE_NAME = /^([a-z]+-\d+(?:\.\d+)*) - .*\.md$/i;
const MARKER = /^\s*<!-- [A-Z_:]+:(BEGIN|END) -->\s*$/;

/** Drops the prefix, since changing that setting leaves the old one in `dependencies`. Drafts keep theirs. */
function named(typed: string): EntryName {
  const { id, label } = nameOf(typed);
  return { id: id.replace(/^(?!draft)[a-z]+(?=\d)/, ""), label };
}

function open(text: string): { keys: Frontmatter; body: string[] } {
  const document = openDocument(text);
  // Early releases wrote `assignee: [@mate]`, which is not YAML.
  const head = document.head.map((line) =>
    /^(assignee|reporter):|^\s*- @/.test(line) ? line.replaceAll("@", "") : line,
  );
  return { keys: readFrontmatter({ ...document, head }), body: document.body };
}

export function isBacklogTask({ file, read }: BacklogFile): boolean {
  const keys = ifReadable(() => open(read()).keys);
  if (!keys) return FILE_NAME.test(path.basename(file));
  return /^([a-z]+-)?\d/i.test(valuesOf(keys, "id")[0] ?? "") && keys.has("title") && keys.has("status");
}

function partsOf(body: string[]): TextPart[] {
  const page = readPage(body.filter((line) => !MARKER.test(line)));
  const headings = page.headings.filter(({ level }) => level === 2);
  return [undefined, ...headings].map((heading, index) => ({
    label: /^description$/i.test(heading?.text ?? "") ? undefined : heading?.text,
    // "#1" numbers a criterion here, and would read as an issue in a pull request.
    text: textIn(page, heading?.from ?? 0, headings[index]?.at ?? Infinity).replace(/^(- \[.\]) #\d+ /gm, "$1 "),
  }));
}

function statusOf(file: string, typed: string, columns: string[]): EntryStatus {
  const [folder] = file.split("/");
  if (folder === "drafts") return { state: "dropped", remark: "it is a draft" };
  if (folder === "archive" && stateNamed(typed) !== "done") return { state: "dropped", remark: "it is archived" };
  // Columns may be in any language, and run from new to done.
  const column = stateNamed(typed) || columns.some((name) => stateNamed(name) === "done") ? -1 : columns.indexOf(typed);
  if (column >= 0) return { state: column === columns.length - 1 ? "done" : "open" };
  const status = statusNamed(typed);
  return folder === "completed" && status.state !== "dropped" ? { state: "done" } : status;
}

function readEntry({ file, read }: BacklogFile, columns: string[]): BacklogEntry {
  const { keys, body } = open(read());
  const first = (key: string): string | undefined => valuesOf(keys, key)[0];
  const [id, title] = [first("id"), first("title")];
  if (!id || !title) throw new Unreadable(`its frontmatter has no ${id ? "title" : "id"}`);
  const parent = first("parent_task_id") ?? first("parent");
  const links = ["references", "documentation"].flatMap((key) => valuesOf(keys, key));
  return {
    ...named(id),
    ...statusOf(file, first("status") ?? "", columns),
    title,
    priority: first("priority"),
    labels: valuesOf(keys, "labels"),
    needs: listOf(valuesOf(keys, "dependencies")).map(named),
    parts: [...partsOf(body), { label: "References", text: bullets(links, "- ") }],
    parent: parent && named(parent).id,
    ordinal: Number(first("ordinal")) || Number.MAX_VALUE,
  };
}

/** The statuses in the backlog's config.yml. Throws `Unreadable`. */
export function columnsIn(config: string): string[] {
  const head = ["---", ...splitLines(config.replace(/^\uFEFF/, "")), "---"];
  return valuesOf(readFrontmatter({ bom: "", eol: "\n", head, body: [] }), "statuses");
}

const numbers = new Intl.Collator("en", { numeric: true });

export function readBacklog(files: BacklogFile[], columns: string[]): ParsedSource {
  const parsed: ParsedSource = { format: "Backlog.md", entries: [], skipped: [] };
  const cards: BacklogEntry[] = [];
  for (const one of files) {
    const typedId = FILE_NAME.exec(path.basename(one.file))?.[1];
    const card = ifReadable(
      () => readEntry(one, columns),
      (why) => void parsed.skipped.push({ what: one.file, why, id: typedId && named(typedId).id }),
    );
    if (!card) continue;
    // Backlog.md gives the number of an archived task out again.
    const isReused = one.file.startsWith("archive/") && cards.some(({ id }) => id === card.id);
    cards.push(isReused ? { ...card, state: "dropped", remark: "it is archived" } : card);
  }
  cards.sort((one, other) => one.ordinal - other.ordinal || numbers.compare(one.id, other.id));
  const live = cards.filter(({ state }) => state !== "dropped");
  const byId = new Map(live.map((card) => [card.id, card]));
  for (const { parent, id, label } of live) byId.get(parent ?? "")?.needs.push({ id, label, isInferred: true });
  return { ...parsed, entries: cards };
}
