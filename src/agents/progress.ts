import { oneLine } from "../system/text.ts";
import type { AgentEnding, AgentRequest } from "./agent.ts";
import { because, failed, type Vendor } from "./failures.ts";
import { type JsonObject, parseObject, textAt } from "./json.ts";
import { Spending } from "./spending.ts";

/** How many of a CLI's retries to wait for. Before the model's first reply, giving up loses no work. */
const RETRIES = { beforeWork: 4, duringWork: 12 };
const KEPT_STRAY_OUTPUT = 4000;
/** No log holds more, so the rest is not worth splitting into lines. */
const LOGGED_CHARACTERS = 2_500_000;
/** Each action is a line on the terminal. After this many, there is at most one more for each second. */
const FREE_ACTIONS = 100;
const TOOL_SUBJECTS = ["command", "pattern", "file_path", "filePath", "dir_path", "path", "query", "url"];

/** The state of a run, in terms that every CLI shares. It tells a stuck model from a stuck task. */
export class Progress {
  readonly spending: Spending;
  /** Why foldloop aborted the run, if it did. */
  abortedWith: AgentEnding | undefined;
  /** The error that the CLI is retrying now. */
  retryError: AgentEnding | undefined;
  hasStarted = false;
  hasReplied = false;
  /** When the model or a tool last did anything. */
  lastActivityAt = performance.now();
  private strayText = "";
  private retries = 0;
  private isAwaitingReply = true;
  private logged = 0;
  private actions = 0;
  private readonly beganAt = performance.now();
  private readonly tools = new Set<string>();
  private readonly aborter = new AbortController();

  /** An error that kept the spending from being recorded, such as a full disk. It ends the run and is rethrown. */
  recordingError: unknown;

  constructor(private readonly request: AgentRequest) {
    this.spending = new Spending(request);
  }

  get signal(): AbortSignal {
    return this.aborter.signal;
  }

  /** The last output that was not an event, for the message about a crash. */
  get strayOutput(): string {
    return this.strayText.slice(-KEPT_STRAY_OUTPUT);
  }

  get isInTool(): boolean {
    return this.tools.size > 0;
  }

  log(text: string): void {
    if (this.logged > LOGGED_CHARACTERS) return;
    this.logged += text.length + 1;
    for (const line of text.split("\n")) if (line.trim()) this.request.onLog(line);
  }

  reportActions(actions: readonly string[]): void {
    const allowed = FREE_ACTIONS + Math.floor((performance.now() - this.beganAt) / 1000) - this.actions;
    for (const action of actions.slice(0, allowed)) {
      this.actions++;
      this.request.onAction(oneLine(action));
    }
  }

  /** Parses a line of stdout as an event. Any other line is only logged. */
  event(line: string, stream: "stdout" | "stderr"): JsonObject | undefined {
    const event = stream === "stdout" && line.startsWith("{") ? parseObject(line) : undefined;
    if (event) return event;
    this.log(line);
    this.strayText += `\n${line}`;
    if (this.strayText.length > 16 * KEPT_STRAY_OUTPUT) this.strayText = this.strayOutput;
    return undefined;
  }

  replied(words = ""): void {
    this.hasReplied = true;
    if (this.isAwaitingReply) this.spending.replies++;
    this.isAwaitingReply = false;
    this.retryError = undefined;
    this.retries = 0;
    this.lastActivityAt = performance.now();
    this.log(words);
  }

  /** Until `toolEnded`, silence is blamed on the task and not on the model. */
  working(id: string): void {
    this.replied();
    this.tools.add(id);
    this.checkBudget();
  }

  toolBegan(id: string, name: string, input: unknown): void {
    this.working(id);
    const subject = TOOL_SUBJECTS.map((key) => textAt(input, key)).find(Boolean) ?? "";
    const action = `${name} ${subject.replaceAll(`${this.request.cwd}/`, "")}`;
    // The action is logged whole, since a secret that is cut in two can no longer be masked.
    this.log(`> ${action}`);
    this.reportActions([action]);
  }

  toolEnded(id: string, error?: string): void {
    this.checkBudget();
    if (this.tools.delete(id) && !this.isInTool) this.isAwaitingReply = true;
    this.lastActivityAt = performance.now();
    if (error) this.log(`! ${oneLine(error)}`);
  }

  /** Reports the spending, and aborts a run that is over budget. A running tool means that more replies will come. */
  checkBudget(willContinue = this.isInTool): void {
    try {
      if (this.spending.mustStop(willContinue)) this.abort({ kind: "over-budget" });
    } catch (error) {
      this.recordingError ??= error;
      this.aborter.abort();
    }
  }

  noteRetry(retryError: AgentEnding): void {
    this.retryError = retryError;
    if ("reason" in retryError) this.log(retryError.reason);
    this.reportActions(["Waiting for the model"]);
  }

  /** Counts a retry and gives up after a few, because the CLI itself would go on for minutes. */
  retrying(retryError: AgentEnding): void {
    this.noteRetry(retryError);
    const isPointless = !this.hasReplied || retryError.kind === "unusable";
    if (++this.retries >= RETRIES[isPointless ? "beforeWork" : "duringWork"]) this.abort(retryError);
  }

  /**
   * The ending for an unrecognised error. CLIs add errors all the time and tasks cause few of them, so it counts as an
   * outage. If the error lasts, the next run fails before any reply, which stops the loop.
   */
  unknownError(vendor: Pick<Vendor, "title">, detail: string): AgentEnding {
    if (!this.hasReplied) return this.crashed(vendor, detail);
    return { kind: "outage", reason: because(`${vendor.title} stopped with an error`, detail), isUnknown: true };
  }

  /** The ending for a crash. Before the model's first reply, the task cannot be at fault. */
  crashed(vendor: Pick<Vendor, "title">, detail: string): AgentEnding {
    if (this.hasReplied) return failed(vendor, detail);
    return {
      kind: "unusable",
      reason: because(`${vendor.title} failed before its model replied`, detail),
      next: "Run it by hand to see what it needs, and check its version and this agent's `model`.",
    };
  }

  abort(ending: AgentEnding): void {
    this.abortedWith ??= ending;
    this.aborter.abort();
  }
}
