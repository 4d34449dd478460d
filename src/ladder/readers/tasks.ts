// Splits the output of turbo, pnpm, npm workspaces, yarn and make into one lane for each task, and notes what they skipped.
import { MAX_TASKS, OVER } from "../limits.ts";
import type { Gap } from "../reading.ts";
import { Endings } from "./endings.ts";
import { Lane, type Store } from "./lane.ts";
import { shortened } from "./lines.ts";
import { fromRoot } from "./paths.ts";
import type { MakeStop } from "./recipes.ts";

const SCRIPT_HEADER = /^> (?:(@?[^@\s]+)@\S* )?([\w:.-]+)(?: (\/.*))?$/;

/** A package script, as npm, pnpm or yarn echoed it. */
export interface Echo {
  script: string;
  command: string;
  lane: Lane;
}

export class Tasks {
  readonly lanes: Lane[] = [];
  readonly echoes: Echo[] = [];
  readonly replayed = new Set<string>();
  /** The targets that make called failed, and whether it went on regardless. */
  readonly make = { failed: [] as string[], keptGoing: false, stops: [] as MakeStop[] };
  private readonly failed = new Map<string, Lane>();
  private readonly silentTargets = new Set<string>();
  private readonly prefixes = new Map<string, Lane>();
  private readonly scripts = new Map<Lane, string>();
  private readonly unprefixed = new Map<string, Lane>();
  private readonly folders: string[] = [];
  private current: Lane;
  private previous = "";
  private failuresAtTarget = 0;
  private readonly endings = new Endings();

  constructor(private readonly store: Store) {
    this.current = this.laneFor("");
  }

  line(text: string): void {
    const short = shortened(text);
    if (!this.readPrefixed(text) && !this.readRunner(short)) this.feed(this.current, text);
    if (text !== "") this.previous = short;
  }

  flush(): void {
    for (const lane of this.lanes) lane.flush();
  }

  /** Why some tasks never ran, if that is so. */
  get stopped(): Gap | undefined {
    return this.endings.stopped;
  }

  /** Failed tasks whose output gave no reason. */
  unexplained(): string[] {
    const silent = [...this.failed].filter(([, lane]) => lane.failures() === 0);
    return [...silent.map(([name]) => name), ...this.silentTargets];
  }

  private laneFor(scope: string, key = scope, lanes = this.unprefixed): Lane {
    const known = lanes.get(key);
    if (known) return known;
    if (this.lanes.length >= MAX_TASKS) {
      this.store.overLimit ??= OVER.tasks;
      return this.current;
    }
    const lane = new Lane(scope, this.store);
    this.lanes.push(lane);
    lanes.set(key, lane);
    return lane;
  }

  private scopeOf(name: string): string {
    return this.store.layout.packageFolder(name) ?? name;
  }

  private feed(lane: Lane, text: string): void {
    const script = this.scripts.get(lane);
    if (script !== undefined) this.scripts.delete(lane);
    if (/^[>$] /.test(text) && !lane.busy) {
      const header = script === undefined ? SCRIPT_HEADER.exec(text) : null;
      if (header) {
        lane.flush();
        this.scripts.set(lane, header[2] ?? "");
      } else if (script !== undefined || text.startsWith("$")) {
        this.echo(lane, script ?? "", text.slice(2));
      }
    }
    lane.line(text);
  }

  private echo(lane: Lane, script: string, command: string): void {
    this.store.lists.command(command);
    if (this.echoes.length < MAX_TASKS) this.echoes.push({ script, command: command.slice(0, 2000), lane });
  }

  /** A prefix counts only once its runner has announced it: `a:test: ` looks just like `file:line: `. */
  private readPrefixed(text: string): boolean {
    const colon = text.indexOf(": ");
    const prefix = colon >= 0 ? text.slice(0, colon) : text.endsWith(":") ? text.slice(0, -1) : undefined;
    if (prefix === undefined || prefix.length > 200) return false;
    const rest = text.slice(prefix.length + 2);
    const lane = this.prefixes.get(prefix) ?? this.announced(prefix, rest);
    if (!lane) return false;
    if (rest.startsWith("cache hit")) this.replay(prefix);
    this.endings.task(rest);
    if (rest === "Failed" || /^(?:ERROR: )?command finished with error|^Process exited \(exit code [1-9]/.test(rest)) {
      this.failed.set(prefix, lane);
    }
    this.feed(lane, rest);
    return true;
  }

  private announced(prefix: string, rest: string): Lane | undefined {
    if (this.current.held || prefix.includes(" ")) return undefined;
    const turbo = /^cache (?:miss|hit|bypass)/.test(rest) ? prefix.split(/[:#]/)[0] : undefined;
    const yarn = rest === "Process started" ? prefix.slice(1, -1) : undefined;
    const lerna = rest.startsWith(`> ${prefix}@`) ? prefix : undefined;
    const name = turbo ?? yarn ?? lerna;
    return name === undefined ? undefined : this.laneFor(this.scopeOf(name), prefix, this.prefixes);
  }

  private replay(task: string): void {
    if (this.replayed.size < MAX_TASKS) this.replayed.add(task);
  }

  /** Whether the line was a task runner's own. */
  private readRunner(text: string): boolean {
    if (/^npm (?:error|ERR!) Lifecycle script/.test(text) && this.current.scope !== "") {
      this.failed.set(this.current.scope, this.current);
    }
    this.readHeader(text);
    if (this.current.held) return false;
    if (/^g?make(?:\[\d+\])?: /.test(text)) return this.readMake(text);
    for (const task of this.endings.line(text)) {
      const prefix = task.replace("#", ":");
      const lane = this.prefixes.get(prefix) ?? this.unprefixed.get(this.scopeOf(task.split("#")[0] ?? ""));
      if (lane) this.failed.set(prefix, lane);
    }
    const pnpm = /^(\S+) ([\w:.-]+)\$ (.*)$/.exec(text);
    if (pnpm) {
      const [, folder = "", script = "", command = ""] = pnpm;
      this.echo(this.laneFor(fromRoot(folder, ""), `${folder} ${script}`, this.prefixes), script, command);
      return true;
    }

    if (/^cache (?:miss|hit|bypass)\b.* [0-9a-f]{16}$/.test(text)) {
      // On CI services, turbo heads each task's output with its name instead of prefixing it.
      const task = this.previous.replace(/^::group::/, "");
      this.enter(this.scopeOf(task.split(/[:#]/)[0] ?? ""));
      if (text.startsWith("cache hit")) this.replay(task);
    }
    const nx = /^> nx run ([^\s:]+):\S+(.*)$/.exec(text);
    if (nx) this.enter(this.scopeOf(nx[1] ?? ""));
    if (nx?.[2]?.includes("cache")) this.replay(nx[1] ?? "");
    return false;
  }

  private enter(scope: string): void {
    this.current.flush();
    this.current = this.laneFor(scope);
  }

  /** A test may run npm too, so a header that interrupts a runner counts only if it names a package of this project. */
  private readHeader(text: string): void {
    const [, name, , folder] = (this.scripts.has(this.current) ? null : SCRIPT_HEADER.exec(text)) ?? [];
    if (name === undefined) return;
    const known = this.store.layout.packageFolder(name);
    if (this.current.busy && !known && !/^npm (?:error|ERR!) /.test(this.previous)) return;
    this.enter(folder ? fromRoot(folder, "") : (known ?? name));
  }

  private readMake(text: string): boolean {
    const lane = this.current;
    const entered = /: Entering directory [`'](.*)'$/.exec(text);
    const failed = /^g?make(\[\d+\])?: \*\*\* \[(?:.*: )?(.*)\] /.exec(text);

    if (entered && this.folders.length < 100) {
      lane.flush();
      this.folders.push(lane.folder);
      lane.folder = fromRoot(entered[1] ?? "", "");
    } else if (text.includes(": Leaving directory ")) {
      lane.flush();
      lane.folder = this.folders.pop() ?? lane.scope;
    } else if (text.includes("not remade because of errors")) {
      const target = /Target [`'](.*)' not/.exec(text)?.[1] ?? "";
      this.make.keptGoing = true;
      if (this.make.stops.length < MAX_TASKS) this.make.stops.push({ target, folder: lane.folder, isUnmade: true });
    } else if (failed && this.make.failed.length < MAX_TASKS) {
      lane.flush();
      const target = failed[2] ?? "";
      const failures = this.lanes.reduce((sum, each) => sum + each.failures(), 0);
      // A make that ran make fails once more for the same reason.
      const passedUp = /^g?make\[\d+\]: (?:\*\*\*|Leaving|Target)/.test(this.previous);
      if (failures === this.failuresAtTarget && !passedUp) this.silentTargets.add(`make ${target}`);
      this.failuresAtTarget = failures;
      this.make.failed.push(target);
      const [, file, line] = /\*\*\* \[(.+):(\d+): /.exec(text) ?? [];
      this.make.stops.push({ target, folder: lane.folder, at: file ? { file, line: Number(line) } : undefined });
    }
    return true;
  }
}
