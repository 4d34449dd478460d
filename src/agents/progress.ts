import { oneLine } from "../system/text.ts";
import type { AgentRequest, Ending } from "./agent.ts";
import { because, failed, type Vendor } from "./failures.ts";
import { type JsonObject, parseObject, textAt } from "./json.ts";
import { Spending } from "./spending.ts";

/** Before the model's first reply, no work is lost by giving up. After it, the CLI's own patience is worth having. */
const RETRIES = { beforeWork: 4, duringWork: 12 };
const KEPT_COMPLAINTS = 4000;
/** No log holds more, so the rest is not worth splitting into lines. */
const LOGGED_CHARACTERS = 2_500_000;
/** Each action is a line on the terminal. After this many, there is at most one more for each second. */
const FREE_ACTIONS = 100;
const TOOL_SUBJECTS = ["command", "pattern", "file_path", "filePath", "dir_path", "path", "query", "url"];

/** Where a run stands, in terms that every CLI shares. It is what tells a stuck model from stuck work. */
export class Progress {
  readonly spending: Spending;
  /** The ending that the run was cut short with. */
  verdict: Ending | undefined;
  /** What the CLI is retrying now. */
  trouble: Ending | undefined;
  /** False where no events tell waiting for a model from working. */
  hasModel = true;
  hasStarted = false;
  hasReplied = false;
  /** When the model or a tool last did anything. */
  movedAt = performance.now();
  private said = "";
  private retries = 0;
  private isAwaitingReply = true;
  private logged = 0;
  private actions = 0;
  private readonly beganAt = performance.now();
  private readonly tools = new Set<string>();
  private readonly cut = new AbortController();

  /** What kept its spend from being recorded, such as a full disk. The run is ended, and this is thrown. */
  fault: unknown;

  constructor(private readonly request: AgentRequest) {
    this.spending = new Spending(request);
  }

  get signal(): AbortSignal {
    return this.cut.signal;
  }

  /** The end of what it printed that was no event, for the message about a crash. */
  get complaints(): string {
    return this.said.slice(-KEPT_COMPLAINTS);
  }

  get isInTool(): boolean {
    return this.tools.size > 0;
  }

  log(text: string): void {
    if (this.logged > LOGGED_CHARACTERS) return;
    this.logged += text.length + 1;
    for (const line of text.split("\n")) if (line.trim()) this.request.onLog(line);
  }

  /** Tells the listeners what it does now. */
  doing(actions: readonly string[]): void {
    const allowed = FREE_ACTIONS + Math.floor((performance.now() - this.beganAt) / 1000) - this.actions;
    for (const action of actions.slice(0, allowed)) {
      this.actions++;
      this.request.onAction(oneLine(action));
    }
  }

  /** The event on a line of stdout. Any other line is only logged: stderr and stray prints decide nothing. */
  event(line: string, stream: "stdout" | "stderr"): JsonObject | undefined {
    const event = stream === "stdout" && line.startsWith("{") ? parseObject(line) : undefined;
    if (event) return event;
    this.log(line);
    this.said += `\n${line}`;
    if (this.said.length > 16 * KEPT_COMPLAINTS) this.said = this.complaints;
    return undefined;
  }

  replied(words = ""): void {
    this.hasReplied = true;
    if (this.isAwaitingReply) this.spending.replies++;
    this.isAwaitingReply = false;
    this.trouble = undefined;
    this.retries = 0;
    this.movedAt = performance.now();
    this.log(words);
  }

  /** Until `toolEnded`, silence is the work's and not the model's. */
  working(id: string): void {
    this.replied();
    this.tools.add(id);
    this.watchSpend();
  }

  toolBegan(id: string, name: string, input: unknown): void {
    this.working(id);
    const subject = TOOL_SUBJECTS.map((key) => textAt(input, key)).find(Boolean) ?? "";
    const action = `${name} ${subject.replaceAll(`${this.request.cwd}/`, "")}`;
    // Whole, since a secret that is cut in two can no longer be masked.
    this.log(`> ${action}`);
    this.doing([action]);
  }

  toolEnded(id: string, error?: string): void {
    this.watchSpend();
    if (this.tools.delete(id) && !this.isInTool) this.isAwaitingReply = true;
    this.movedAt = performance.now();
    if (error) this.log(`! ${oneLine(error)}`);
  }

  /** Reports what it has spent, and ends it if that is too much. While a tool runs, the model is sure to be asked again. */
  watchSpend(goesOn = this.isInTool): void {
    try {
      if (this.spending.mustStop(goesOn)) this.cutShort({ kind: "over-budget" });
    } catch (error) {
      this.fault ??= error;
      this.cut.abort();
    }
  }

  troubled(trouble: Ending): void {
    this.trouble = trouble;
    if ("reason" in trouble) this.log(trouble.reason);
    this.doing(["Waiting for the model"]);
  }

  /** Trouble that the CLI would go on retrying for minutes. */
  retrying(trouble: Ending): void {
    this.troubled(trouble);
    const isPointless = !this.hasReplied || trouble.kind === "unusable";
    if (++this.retries >= RETRIES[isPointless ? "beforeWork" : "duringWork"]) this.cutShort(trouble);
  }

  /**
   * An error that the CLI reported, of no known class. CLIs add errors all the time and few are the work's, so it is tried
   * again later. If it lasts, that try fails before any reply, which stops the loop.
   */
  unknownError(vendor: Pick<Vendor, "title">, detail: string): Ending {
    if (!this.hasReplied) return this.unexplained(vendor, detail);
    return { kind: "outage", reason: because(`${vendor.title} stopped with an error`, detail), isUnknown: true };
  }

  /** A crash, with no error event. Before the model's first reply, the work cannot be at fault. */
  unexplained(vendor: Pick<Vendor, "title">, detail: string): Ending {
    if (this.hasReplied) return failed(vendor, detail);
    return {
      kind: "unusable",
      reason: because(`${vendor.title} failed before its model replied`, detail),
      next: "Run it by hand to see what it needs, and check its version and this agent's `model`.",
    };
  }

  cutShort(ending: Ending): void {
    this.verdict ??= ending;
    this.cut.abort();
  }
}
