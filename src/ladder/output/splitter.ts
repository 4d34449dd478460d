// Task runners (turbo, nx, pnpm, npm workspaces, yarn, make) mix the output of many scripts. This splits it into one
// stream for each, and notes which failed, were skipped or were replayed from a cache. A "task" here is the runner's.

import type { Gap } from "../reading.ts";
import { MAX_TASKS, OVER } from "./limits.ts";
import { shortened } from "./lines.ts";
import { fromRoot } from "./paths.ts";
import type { MakeStop } from "./recipes.ts";
import { OutputStream, type SharedState } from "./stream.ts";
import { TaskRunnerSummary } from "./task-runner-summary.ts";

const SCRIPT_HEADER = /^> (?:(@?[^@\s]+)@\S* )?([\w:.-]+)(?: (\/.*))?$/;

/** A package script, as npm, pnpm or yarn echoed it. */
export interface EchoedScript {
  script: string;
  command: string;
  stream: OutputStream;
}

export class OutputSplitter {
  readonly streams: OutputStream[] = [];
  readonly echoes: EchoedScript[] = [];
  readonly replayed = new Set<string>();
  /** The targets that make called failed, and whether it went on regardless. */
  readonly make = { failed: [] as string[], keptGoing: false, stops: [] as MakeStop[] };
  private readonly failed = new Map<string, OutputStream>();
  private readonly silentTargets = new Set<string>();
  private readonly prefixes = new Map<string, OutputStream>();
  private readonly scripts = new Map<OutputStream, string>();
  private readonly unprefixed = new Map<string, OutputStream>();
  private readonly folders: string[] = [];
  private current: OutputStream;
  private previous = "";
  private failuresAtTarget = 0;
  private readonly summary = new TaskRunnerSummary();

  constructor(private readonly shared: SharedState) {
    this.current = this.streamFor("");
  }

  line(text: string): void {
    const short = shortened(text);
    if (!this.readPrefixed(text) && !this.readRunner(short)) this.feed(this.current, text);
    if (text !== "") this.previous = short;
  }

  flush(): void {
    for (const stream of this.streams) stream.flush();
  }

  /** Why some tasks never ran, if that is so. */
  get stopped(): Gap | undefined {
    return this.summary.stopped;
  }

  /** Failed tasks whose output gave no reason. */
  unexplained(): string[] {
    const silent = [...this.failed].filter(([, stream]) => stream.failureCount() === 0);
    return [...silent.map(([name]) => name), ...this.silentTargets];
  }

  private streamFor(scope: string, key = scope, streams = this.unprefixed): OutputStream {
    const known = streams.get(key);
    if (known) return known;
    if (this.streams.length >= MAX_TASKS) {
      this.shared.overLimit ??= OVER.tasks;
      return this.current;
    }
    const stream = new OutputStream(scope, this.shared);
    this.streams.push(stream);
    streams.set(key, stream);
    return stream;
  }

  private scopeOf(name: string): string {
    return this.shared.layout.packageFolder(name) ?? name;
  }

  private feed(stream: OutputStream, text: string): void {
    const script = this.scripts.get(stream);
    if (script !== undefined) this.scripts.delete(stream);
    if (/^[>$] /.test(text) && !stream.busy) {
      const header = script === undefined ? SCRIPT_HEADER.exec(text) : null;
      if (header) {
        stream.flush();
        this.scripts.set(stream, header[2] ?? "");
      } else if (script !== undefined || text.startsWith("$")) {
        this.echo(stream, script ?? "", text.slice(2));
      }
    }
    stream.line(text);
  }

  private echo(stream: OutputStream, script: string, command: string): void {
    this.shared.fileLists.command(command);
    if (this.echoes.length < MAX_TASKS) this.echoes.push({ script, command: command.slice(0, 2000), stream });
  }

  /** A prefix counts only once its runner has announced it: `a:test: ` looks just like `file:line: `. */
  private readPrefixed(text: string): boolean {
    const colon = text.indexOf(": ");
    const prefix = colon >= 0 ? text.slice(0, colon) : text.endsWith(":") ? text.slice(0, -1) : undefined;
    if (prefix === undefined || prefix.length > 200) return false;
    const rest = text.slice(prefix.length + 2);
    const stream = this.prefixes.get(prefix) ?? this.announced(prefix, rest);
    if (!stream) return false;
    if (rest.startsWith("cache hit")) this.replay(prefix);
    this.summary.task(rest);
    if (rest === "Failed" || /^(?:ERROR: )?command finished with error|^Process exited \(exit code [1-9]/.test(rest)) {
      this.failed.set(prefix, stream);
    }
    this.feed(stream, rest);
    return true;
  }

  private announced(prefix: string, rest: string): OutputStream | undefined {
    if (this.current.isExclusive || prefix.includes(" ")) return undefined;
    const turbo = /^cache (?:miss|hit|bypass)/.test(rest) ? prefix.split(/[:#]/)[0] : undefined;
    const yarn = rest === "Process started" ? prefix.slice(1, -1) : undefined;
    const lerna = rest.startsWith(`> ${prefix}@`) ? prefix : undefined;
    const name = turbo ?? yarn ?? lerna;
    return name === undefined ? undefined : this.streamFor(this.scopeOf(name), prefix, this.prefixes);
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
    if (this.current.isExclusive) return false;
    if (/^g?make(?:\[\d+\])?: /.test(text)) return this.readMake(text);
    for (const task of this.summary.line(text)) {
      const prefix = task.replace("#", ":");
      const stream = this.prefixes.get(prefix) ?? this.unprefixed.get(this.scopeOf(task.split("#")[0] ?? ""));
      if (stream) this.failed.set(prefix, stream);
    }
    const pnpm = /^(\S+) ([\w:.-]+)\$ (.*)$/.exec(text);
    if (pnpm) {
      const [, folder = "", script = "", command = ""] = pnpm;
      this.echo(this.streamFor(fromRoot(folder, ""), `${folder} ${script}`, this.prefixes), script, command);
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
    this.current = this.streamFor(scope);
  }

  /** A test may run npm too, so a header that interrupts a runner counts only if it names a package of this project. */
  private readHeader(text: string): void {
    const [, name, , folder] = (this.scripts.has(this.current) ? null : SCRIPT_HEADER.exec(text)) ?? [];
    if (name === undefined) return;
    const known = this.shared.layout.packageFolder(name);
    if (this.current.busy && !known && !/^npm (?:error|ERR!) /.test(this.previous)) return;
    this.enter(folder ? fromRoot(folder, "") : (known ?? name));
  }

  private readMake(text: string): boolean {
    const stream = this.current;
    const entered = /: Entering directory [`'](.*)'$/.exec(text);
    const failed = /^g?make(\[\d+\])?: \*\*\* \[(?:.*: )?(.*)\] /.exec(text);

    if (entered && this.folders.length < 100) {
      stream.flush();
      this.folders.push(stream.folder);
      stream.folder = fromRoot(entered[1] ?? "", "");
    } else if (text.includes(": Leaving directory ")) {
      stream.flush();
      stream.folder = this.folders.pop() ?? stream.scope;
    } else if (text.includes("not remade because of errors")) {
      const target = /Target [`'](.*)' not/.exec(text)?.[1] ?? "";
      this.make.keptGoing = true;
      if (this.make.stops.length < MAX_TASKS) this.make.stops.push({ target, folder: stream.folder, isUnmade: true });
    } else if (failed && this.make.failed.length < MAX_TASKS) {
      stream.flush();
      const target = failed[2] ?? "";
      const failures = this.streams.reduce((sum, each) => sum + each.failureCount(), 0);
      // A make that ran make fails once more for the same reason.
      const passedUp = /^g?make\[\d+\]: (?:\*\*\*|Leaving|Target)/.test(this.previous);
      if (failures === this.failuresAtTarget && !passedUp) this.silentTargets.add(`make ${target}`);
      this.failuresAtTarget = failures;
      this.make.failed.push(target);
      const [, file, line] = /\*\*\* \[(.+):(\d+): /.exec(text) ?? [];
      this.make.stops.push({ target, folder: stream.folder, at: file ? { file, line: Number(line) } : undefined });
    }
    return true;
  }
}
