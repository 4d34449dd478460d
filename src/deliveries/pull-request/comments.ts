import { masker } from "../../agents/secrets.ts";
import type { Remark } from "../../board/pulls.ts";
import { isFiled, isIn, STOPPED } from "../../board/state.ts";
import type { RecordedTask } from "../../board/task.ts";
import { currentTask } from "../../board/update.ts";
import { stuck } from "../../engine/attempts/block.ts";
import { OverTaskCap } from "../../engine/calls/run-agent.ts";
import { update } from "../../engine/engine.ts";
import type { Comment, Pull } from "../../forge/forge.ts";
import { isAck, markSeen, seenAs } from "../../pulls/comments.ts";
import { type ForgeContext, OWN_COMMENT, trusts } from "../../pulls/context.ts";
import { feedbackEntry, requestChanges } from "../../pulls/rework.ts";
import { oneLine } from "../../system/text.ts";
import type { Triage } from "./triage.ts";
import { type IncomingComment, triage } from "./triage.ts";

type Tasks = [RecordedTask, ...RecordedTask[]];

/** What follows from one comment. */
interface Outcome {
  /** The id of the task that it is about. Default: the first. */
  task?: string;
  remark?: Pick<Remark, "kind" | "finding">;
  defect?: string;
  /** Why the triager could not run. */
  failure?: string;
}

function outcomeOf({ body }: Comment, { class: kind, holds, substance, task }: Triage): Outcome {
  if (kind === "ack") return {};
  if (kind === "defect" && holds) return { task, defect: substance || body };
  return {
    task,
    remark: { kind: kind === "defect" ? "unfounded" : "opinion", finding: oneLine(substance, 600) || undefined },
  };
}

/** Decides on a comment without an agent. Undefined: the triager must read it. */
async function decideWithoutAgent(
  host: ForgeContext,
  comment: Comment,
  all: readonly Comment[],
): Promise<Outcome | undefined> {
  const { author, body, verdict } = comment;
  if (isAck(body)) {
    const isUnexplained =
      verdict === "changes-requested" && !all.some((other) => other.author === author && !isAck(other.body));
    return isUnexplained ? { remark: { kind: "opinion", finding: "They ask for changes, and do not say which." } } : {};
  }
  if (!(await trusts(host, author))) return { remark: { kind: "untrusted" } };
  return body.startsWith(OWN_COMMENT) ? {} : undefined;
}

async function judge(host: ForgeContext, tasks: Tasks, incoming: IncomingComment): Promise<Outcome> {
  const { comment, pull } = incoming;
  const step = `checking what ${comment.author} says on pull request #${pull.number}`;
  host.engine.emit({ type: "step", task: tasks[0].id, step });
  try {
    const reply = await triage(host, tasks, incoming);
    if (!("failure" in reply)) return outcomeOf(comment, reply.answer);
    const failure = `The triager could not run, twice: ${reply.failure}`;
    return { failure, remark: { kind: "unjudged", finding: failure } };
  } catch (error) {
    if (!(error instanceof OverTaskCap)) throw error;
    return { remark: { kind: "unjudged", finding: "The task has reached its spend cap, so nothing checked this." } };
  }
}

/** The comment is marked in the same write as what follows from it, so a crash neither loses nor repeats it. */
function recordOutcome(
  { engine }: ForgeContext,
  tasks: Tasks,
  { pull, comment }: IncomingComment,
  outcome: Outcome,
): void {
  const { remark, defect, failure } = outcome;
  const task = tasks.find(({ id }) => id === outcome.task) ?? tasks[0];
  const mask = masker(engine.repository, engine.settings);
  const author = oneLine(comment.author ?? "someone", 100);
  const text = oneLine(mask(comment.body), 600);
  const where = comment.place ? ` (${comment.place.file}${comment.place.line ? `:${comment.place.line}` : ""})` : "";
  if (defect)
    engine.emit({ type: "result", task: task.id, good: false, message: `${author} is right: ${mask(defect)}` });
  update(engine, task.record.key, (record) => {
    const seen = markSeen(record, comment);
    if (remark)
      record.remarks = [...(record.remarks ?? []), { id: comment.id, author, text, url: comment.url, ...remark }];
    if (failure && !isIn(record, "complete", ...STOPPED)) return { ...seen, ...stuck(record, failure) };
    if (!defect) return seen;
    const entry = feedbackEntry(
      `From ${author} on pull request #${pull.number}${where}, checked against the code: ${mask(defect)}`,
    );
    return { ...seen, ...requestChanges(record, entry) };
  });
  for (const other of tasks)
    if (other !== task) update(engine, other.record.key, (record) => markSeen(record, comment));
  if (remark) {
    const message = `${author} on pull request #${pull.number}: ${oneLine(text, 200) || remark.finding}`;
    engine.emit({ type: "attention", task: task.id, message });
  }
}

async function threadOf(host: ForgeContext, comment: Comment, all: readonly Comment[]): Promise<Comment[]> {
  const isSame = (other: Comment): boolean =>
    comment.place ? other.place?.file === comment.place.file && other.place.line === comment.place.line : !other.place;
  const thread: Comment[] = [];
  for (const other of all.slice(0, all.indexOf(comment)).filter(isSame).slice(-4))
    if (!isAck(other.body) && (await trusts(host, other.author))) thread.push(other);
  return thread;
}

/** Handles each new comment on a pull request once. `keys` are the records of its tasks. */
export async function readComments(
  host: ForgeContext,
  keys: string[],
  pull: Pull,
  mayCall: () => boolean,
): Promise<void> {
  const all = await host.forge.pullComments(pull.number);
  const read = (): RecordedTask[] => keys.flatMap((key) => currentTask(host.engine.place, key) ?? []);
  const seen = new Set(read().flatMap(({ record }) => record.seen ?? []));
  for (const comment of all.filter((one) => !seen.has(seenAs(one)))) {
    const [first, ...others] = read().filter((task) => isFiled(task) && !isIn(task, "paused", "abandoned"));
    if (!first) return;
    const decided = await decideWithoutAgent(host, comment, all);
    if (!decided && !mayCall()) continue;
    const incoming = { pull, comment, thread: decided ? [] : await threadOf(host, comment, all) };
    recordOutcome(host, [first, ...others], incoming, decided ?? (await judge(host, [first, ...others], incoming)));
  }
}
