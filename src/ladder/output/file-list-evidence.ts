const PATH = /^(?:[^\s:"'<>|=#*]+\/)?[^\s:"'<>|=#*/]*\.[A-Za-z]\w*$/;
const PATH_WITH_SPACES = /^(?![\s>$]|npm |g?make)[^:"'<>|=#*]*\.[A-Za-z]\w*$/;
const LISTER =
  /\b(?:prettier|dprint|shfmt|rustfmt|cargo fmt|go(?:fmt|fumpt|imports))\b[^;&|]* (?:-l|--list-different)\b/;
/** These exit with 0 whatever they list. */
const GO_LISTER = /\bgo(?:fmt|fumpt|imports)\b(?![^;&|]* -w\b)[^;&|]* -l\b/;
/** What a package manager or the shell adds around a script. */
const WRAPPING = /^$|^[>$] |^npm |^\s*ELIFECYCLE|^yarn run |^error Command failed|^info Visit |^Done in |^exit status /;

/**
 * Decides whether the bare paths in an output are a formatter's list. Other tools print them as headings or progress.
 */
export class FileListEvidence {
  private hasLister = false;
  private hasGoLister = false;
  private hasProse = false;

  /** Takes the rung's command, or a line that may echo a command. Returns whether it runs a tool that lists files. */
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
