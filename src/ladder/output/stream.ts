import { READERS } from "../readers/index.ts";
import { freshBudget, type ReaderContext, type ToolBudget, type ToolReader, ToolRun } from "../readers/reader.ts";
import type { Gap } from "../reading.ts";
import { FileListEvidence } from "./file-list-evidence.ts";
import type { WorkspaceLayout } from "./layout.ts";
import { MAX_TOOL_RUNS, OVER } from "./limits.ts";
import { shortened } from "./lines.ts";
import { fromRoot } from "./paths.ts";

/** What all the streams of one output share, so that the limits hold for the output as a whole. */
export class SharedState {
  private readonly budgets = new Map<string, ToolBudget>();
  readonly fileLists = new FileListEvidence();
  runsLeft = MAX_TOOL_RUNS;
  /** Whether the line being read was too long to be given whole. */
  isCut = false;
  overLimit: Gap | undefined;

  constructor(readonly layout: WorkspaceLayout) {}

  budget(tool: string): ToolBudget {
    const budget = this.budgets.get(tool) ?? freshBudget();
    this.budgets.set(tool, budget);
    return budget;
  }
}

interface ActiveReader {
  make: (context: ReaderContext) => ToolReader;
  reader: ToolReader;
  runs: ToolRun[];
}

/** The output of one script in one package. Each line is offered to every reader in turn, until one takes it. */
export class OutputStream {
  private readonly readers: ActiveReader[];
  private lineCount = 0;
  private lastTaker: ActiveReader | undefined;
  /** Where `make` says that it is, if that is not the package's folder. */
  folder: string;

  constructor(
    readonly scope: string,
    private readonly shared: SharedState,
  ) {
    this.folder = scope;
    this.readers = READERS.map((make) => {
      const active: ActiveReader = { make, reader: { line: () => false }, runs: [] };
      active.reader = make(this.contextFor(active));
      return active;
    });
  }

  /** A test runner is part-way through, so whatever is printed now is its own or its tests'. */
  get isExclusive(): boolean {
    return this.lastTaker?.runs.at(-1)?.exclusive === true;
  }

  /** A runner that does not announce itself has begun to give results, and has not finished. */
  get busy(): boolean {
    const begun = (run: ToolRun | undefined): boolean =>
      run !== undefined && !run.finished && run.passed.length + run.units.size + run.failures.length > 0;
    return this.isExclusive || this.readers.some((active) => begun(active.runs.at(-1)));
  }

  line(text: string): void {
    const short = shortened(text);
    const offer = ({ reader }: ActiveReader): boolean | undefined => reader.line(reader.wantsLongLines ? text : short);
    this.lineCount++;
    if (this.isExclusive && this.lastTaker) offer(this.lastTaker);
    else this.lastTaker = this.readers.find(offer);
  }

  /** Discards the tool runs that turn out to be only text that a test printed. */
  keepOnly(keep: (run: ToolRun) => boolean): void {
    for (const active of this.readers) active.runs = active.runs.filter(keep);
  }

  failureCount(): number {
    return this.runs().reduce((sum, run) => sum + run.failures.length + run.overflow, 0);
  }

  /** Ends whatever is being read, so that the stream can go on with the next command's output. */
  flush(): void {
    for (const active of this.readers) {
      active.reader.end?.();
      active.reader = active.make(this.contextFor(active));
    }
    this.lastTaker = undefined;
  }

  runs(): ToolRun[] {
    return this.readers.flatMap((active) => active.runs).filter((run) => run.confirmed);
  }

  private contextFor(active: ActiveReader): ReaderContext {
    const opened = new Map<string, ToolRun>();
    const context: ReaderContext = {
      diagnostics: (tool) => {
        const run = opened.get(tool) ?? context.open(tool, "diagnostics");
        opened.set(tool, run);
        return run;
      },
      lineNumber: () => this.lineCount,
      goFolder: (name) => this.shared.layout.goFolder(name),
      path: (printed, from) => fromRoot(printed, from === undefined ? this.folder : fromRoot(from, this.folder)),
      claimLinesFrom: (from) => this.claimLinesFrom(active, from),
      isCut: () => this.shared.isCut,
      overLimit: (limit) => {
        this.shared.overLimit ??= limit;
      },
      fileLists: this.shared.fileLists,
      open: (tool, kind) => {
        const run = new ToolRun(tool, kind, context, this.shared.budget(tool));
        if (active.runs.at(-1)?.confirmed === false) active.runs.pop();
        else this.shared.runsLeft--;
        if (this.shared.runsLeft >= 0) active.runs.push(run);
        else context.overLimit(OVER.toolRuns);
        return run;
      },
    };
    return context;
  }

  private claimLinesFrom(owner: ActiveReader, from: number): void {
    for (const active of this.readers) {
      if (active === owner) continue;
      const before = active.runs.length;
      while ((active.runs.at(-1)?.start ?? -1) >= from) active.runs.pop();
      if (active.runs.length < before) active.reader = active.make(this.contextFor(active));
      const open = active.runs.at(-1);
      while (open && !open.tests && (open.failures.at(-1)?.at ?? -1) >= from) open.failures.pop();
    }
  }
}
