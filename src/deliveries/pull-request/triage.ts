import { z } from "zod";
import type { RecordedTask } from "../../board/task.ts";
import { ask, remark } from "../../engine/calls/answers.ts";
import { briefParts, type Part } from "../../engine/calls/prompt.ts";
import { type AgentReply, runAgentTwice } from "../../engine/calls/run-agent.ts";
import { jobContext } from "../../engine/engine.ts";
import type { Comment, Pull } from "../../forge/forge.ts";
import { currentBase } from "../../jobs/base.ts";
import type { ForgeContext } from "../../pulls/context.ts";
import { mergedOnto } from "../../pulls/merged-onto.ts";
import { fetchHead } from "../../pulls/rework.ts";
import { agentsFor } from "../../settings/roles.ts";
import { isAncestor, PLAIN_DIFF, treeOf } from "../../system/commits.ts";
import { askGit } from "../../system/git.ts";
import { resolveCommit } from "../../system/refs.ts";
import { clip, fenced } from "../../system/text.ts";

export interface IncomingComment {
  pull: Pull;
  comment: Comment;
  /** What trusted people said before it, in the same thread. */
  thread: Comment[];
}

const MAX_DIFF = 60_000;
const MAX_COMMENT = 20_000;

/** The newest code that the comment could be true of: rework may have fixed it already. */
async function latestCode(host: ForgeContext, { record }: RecordedTask, pull: Pull): Promise<string> {
  const { repository } = host.engine;
  const head = pull.state === "merged" ? undefined : await fetchHead(host, record.key, pull);
  if (!head) return (await currentBase(host.engine)).commit;
  const own = record.branch && (await resolveCommit(repository, `refs/heads/${record.branch.name}`));
  return own && (await isAncestor(repository, head, own)) ? own : head;
}

async function mergedRange(host: ForgeContext, { record }: RecordedTask, pull: Pull, merged: string): Promise<string> {
  const head = await fetchHead(host, record.key, pull);
  return `${(await mergedOnto(host.engine.repository, merged, head, record.verdict?.base)) ?? merged}..${merged}`;
}

function quote({ author, body, place }: Comment): string {
  const where = place ? `, on ${place.file}${place.line ? `:${place.line}` : ""}\n${place.hunk ?? ""}` : "";
  return fenced(`${author ?? "Someone"} wrote${where}\n\n${clip(body, MAX_COMMENT)}`);
}

/** A read-only agent checks one comment against the code. Its cost goes to the first of the pull request's tasks. */
export async function triage(
  host: ForgeContext,
  tasks: [RecordedTask, ...RecordedTask[]],
  incoming: IncomingComment,
): Promise<AgentReply<Triage>> {
  const { engine } = host;
  const { repository } = engine;
  const { pull, comment, thread } = incoming;
  const [task] = tasks;
  const [agent] = agentsFor(engine.settings, "triager");
  if (!agent) return { failure: "there is no triager" };
  const commit = await latestCode(host, task, pull);
  const range = pull.merge
    ? await mergedRange(host, task, pull, pull.merge.commit)
    : `${(await currentBase(engine)).commit}...${commit}`;
  const diff = await askGit(repository.root, ["diff", ...PLAIN_DIFF, range, "--"]);
  const briefs = await Promise.all(tasks.map(async (one) => ({ id: one.id, ...(await briefParts(engine, one)) })));
  const named = briefs.flatMap(({ id, parts }) =>
    parts.map(([heading, text]): Part => [tasks.length > 1 ? `${heading} (id: ${id})` : heading, text]),
  );
  return runAgentTwice(engine, jobContext(engine, task), {
    key: task.record.key,
    role: "triager",
    agent,
    commit,
    tree: await treeOf(repository, commit),
    files: briefs.flatMap(({ files }) => files),
    parts: [
      ...named,
      [pull.merge ? "The change, which has been merged" : "The change", diff && fenced(clip(diff, MAX_DIFF), "diff")],
      ["Earlier in the thread", thread.map(quote).join("\n\n")],
      ["The comment", quote(comment)],
    ],
    form: TRIAGE,
  });
}

const CLASSES = ["ack", "opinion", "defect"] as const;

const TRIAGE = {
  schema: z
    .object({
      class: z.preprocess((value) => String(value).toLowerCase(), z.enum(CLASSES)),
      holds: z.boolean().optional(),
      substance: z.string().trim().default(""),
      task: remark,
    })
    .refine(
      (answer) => answer.class !== "defect" || answer.holds !== undefined,
      "it does not say whether the defect holds",
    ),
  request: ask({ class: CLASSES.join(" | "), holds: true, substance: "what you found" }),
};

export type Triage = z.output<typeof TRIAGE.schema>;
