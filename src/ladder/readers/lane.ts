import { MAX_TOOL_RUNS, OVER } from "../limits.ts";
import type { Gap } from "../reading.ts";
import { ListEvidence } from "./file-list.ts";
import { READERS } from "./index.ts";
import { shortened } from "./lines.ts";
import { fromRoot } from "./paths.ts";
import { type Budget, type Desk, freshBudget, type Reader, Sheet } from "./sheet.ts";

/** What the readers need to know of the worktree. */
export interface Layout {
  /** The folder of a workspace package, from the root; empty for the project itself. */
  packageFolder(name: string): string | undefined;
  goFolder(name: string): string | undefined;
}

/** Shared by every lane of one output, so that the bounds hold for the whole. */
export class Store {
  private readonly budgets = new Map<string, Budget>();
  readonly lists = new ListEvidence();
  sheetsLeft = MAX_TOOL_RUNS;
  /** Of the line being read. */
  isCut = false;
  overLimit: Gap | undefined;

  constructor(readonly layout: Layout) {}

  budget(tool: string): Budget {
    const budget = this.budgets.get(tool) ?? freshBudget();
    this.budgets.set(tool, budget);
    return budget;
  }
}

interface Seat {
  make: (desk: Desk) => Reader;
  reader: Reader;
  sheets: Sheet[];
}

/** The output of one task in one package, offered line by line to every reader. */
export class Lane {
  private readonly seats: Seat[];
  private count = 0;
  private holder: Seat | undefined;
  /** Where `make` says that it is, if that is not the package's folder. */
  folder: string;

  constructor(
    readonly scope: string,
    private readonly store: Store,
  ) {
    this.folder = scope;
    this.seats = READERS.map((make) => {
      const seat: Seat = { make, reader: { line: () => false }, sheets: [] };
      seat.reader = make(this.deskFor(seat));
      return seat;
    });
  }

  /** A test runner is part-way through, so whatever is printed now is its own or its tests'. */
  get held(): boolean {
    return this.holder?.sheets.at(-1)?.holds === true;
  }

  /** A runner that does not announce itself has begun to give results, and has not finished. */
  get busy(): boolean {
    const begun = (sheet: Sheet | undefined): boolean =>
      sheet !== undefined && !sheet.finished && sheet.passed.length + sheet.units.size + sheet.findings.length > 0;
    return this.held || this.seats.some((seat) => begun(seat.sheets.at(-1)));
  }

  line(text: string): void {
    const short = shortened(text);
    const offer = ({ reader }: Seat): boolean | undefined => reader.line(reader.wide ? text : short);
    this.count++;
    if (this.held && this.holder) offer(this.holder);
    else this.holder = this.seats.find(offer);
  }

  /** Forgets what turns out to have been printed by a test. */
  keepOnly(keep: (sheet: Sheet) => boolean): void {
    for (const seat of this.seats) seat.sheets = seat.sheets.filter(keep);
  }

  /** How many failures have been read so far. */
  failures(): number {
    return this.sheets().reduce((sum, sheet) => sum + sheet.findings.length + sheet.overflow, 0);
  }

  /** Ends whatever is being read. The lane can go on with the next command's output. */
  flush(): void {
    for (const seat of this.seats) {
      seat.reader.end?.();
      seat.reader = seat.make(this.deskFor(seat));
    }
    this.holder = undefined;
  }

  sheets(): Sheet[] {
    return this.seats.flatMap((seat) => seat.sheets).filter((sheet) => sheet.confirmed);
  }

  private deskFor(seat: Seat): Desk {
    const desk: Desk = {
      now: () => this.count,
      goFolder: (name) => this.store.layout.goFolder(name),
      path: (printed, from) => fromRoot(printed, from === undefined ? this.folder : fromRoot(from, this.folder)),
      enclose: (from) => this.enclose(seat, from),
      isCut: () => this.store.isCut,
      overLimit: (limit) => {
        this.store.overLimit ??= limit;
      },
      lists: this.store.lists,
      open: (tool, role) => {
        const sheet = new Sheet(tool, role, desk, this.store.budget(tool));
        if (seat.sheets.at(-1)?.confirmed === false) seat.sheets.pop();
        else this.store.sheetsLeft--;
        if (this.store.sheetsLeft >= 0) seat.sheets.push(sheet);
        else desk.overLimit(OVER.toolRuns);
        return sheet;
      },
    };
    return desk;
  }

  private enclose(owner: Seat, from: number): void {
    for (const seat of this.seats) {
      if (seat === owner) continue;
      const before = seat.sheets.length;
      while ((seat.sheets.at(-1)?.start ?? -1) >= from) seat.sheets.pop();
      if (seat.sheets.length < before) seat.reader = seat.make(this.deskFor(seat));
      const open = seat.sheets.at(-1);
      while (open && !open.tests && (open.findings.at(-1)?.at ?? -1) >= from) open.findings.pop();
    }
  }
}
