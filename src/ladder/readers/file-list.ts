// Format checks that print only the names of files: `prettier -l`, `gofmt -l` and the like.
import { MAX_FAILURES } from "../limits.ts";
import { NOT_FORMATTED } from "./formatters.ts";
import type { Desk, Lists, Reader } from "./sheet.ts";

export const FILE_LIST = "file list";

const PATH = /^(?:[^\s:"'<>|=#*]+\/)?[^\s:"'<>|=#*/]*\.[A-Za-z]\w*$/;
const PATH_WITH_SPACES = /^(?![\s>$]|npm |g?make)[^:"'<>|=#*]*\.[A-Za-z]\w*$/;
const LISTER =
  /\b(?:prettier|dprint|shfmt|rustfmt|cargo fmt|go(?:fmt|fumpt|imports))\b[^;&|]* (?:-l|--list-different)\b/;
/** These exit with 0 whatever they list. */
const GO_LISTER = /\bgo(?:fmt|fumpt|imports)\b(?![^;&|]* -w\b)[^;&|]* -l\b/;
/** What a package manager or the shell adds around a script. */
const WRAPPING = /^$|^[>$] |^npm |^\s*ELIFECYCLE|^yarn run |^error Command failed|^info Visit |^Done in |^exit status /;

/** Whether bare paths in one output are failures. An unknown tool may print them as headings or as progress. */
export class ListEvidence implements Lists {
  private hasLister = false;
  private hasGoLister = false;
  private hasProse = false;

  /** Takes the rung's command, or a line that may echo one. Says whether it runs a tool that lists files. */
  command(text: string): boolean {
    if (!text.includes(" -") || !LISTER.test(text)) return false;
    this.hasLister = true;
    this.hasGoLister ||= GO_LISTER.test(text);
    return true;
  }

  /** Takes a line of output, and says whether it may be an entry of a list. */
  line(text: string): boolean {
    if (this.command(text) || WRAPPING.test(text)) return false;
    const isPath = text.length < 1000 && (this.hasLister ? PATH_WITH_SPACES : PATH).test(text);
    this.hasProse ||= !isPath;
    return isPath;
  }

  counts(isRed: boolean): boolean {
    return isRed ? this.hasLister || !this.hasProse : this.hasGoLister && !this.hasProse;
  }
}

export function fileList(desk: Desk): Reader {
  const files = new Set<string>();
  return {
    line(text) {
      if (desk.lists.line(text) && files.size <= MAX_FAILURES) files.add(desk.path(text));
      return false;
    },
    end() {
      if (files.size === 0 || !desk.lists.counts(true)) return;
      const sheet = desk.open(FILE_LIST, "diagnostics");
      for (const file of files) sheet.diagnose(file, NOT_FORMATTED, "");
    },
  };
}
