import { z } from "zod";
import { type Api, type ApiRejection, isRejection, unless } from "../api.ts";
import type { CiCheck, JobLog } from "../checks.ts";
import type { Comment, Forge, Issue, IssueHistory, Pull } from "../forge.ts";
import type { MergeRequest, MergeRules, MergeState } from "../merging.ts";
import * as reply from "../replies.ts";
import { RestForge } from "../rest-forge.ts";
import { REDIRECTED } from "../transport.ts";
import { githubChecks, githubJobLog } from "./checks.ts";
import { githubRules } from "./merge-rules.ts";
import { githubMergeState } from "./merge-state.ts";

const inlineReply = reply.commentFields
  .extend({
    path: reply.text,
    line: reply.optionalNumber,
    original_line: reply.optionalNumber,
    diff_hunk: reply.optionalText,
    in_reply_to_id: reply.optionalNumber,
    pull_request_review_id: reply.optionalNumber,
  })
  .transform((inline) => ({
    review: inline.pull_request_review_id,
    comment: {
      ...reply.asComment("inline", inline),
      place: { file: inline.path, line: inline.line ?? inline.original_line, hunk: inline.diff_hunk },
      ...(inline.in_reply_to_id && { replyTo: `inline-${inline.in_reply_to_id}` }),
    } satisfies Comment,
  }));

const eventReply = z.object({
  event: reply.text,
  created_at: reply.time,
  label: z.object({ name: reply.text }).optional().catch(undefined),
});

const LAST_EDIT = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } }
}`;
const lastEditReply = z.object({
  repository: z.object({ issue: z.object({ lastEditedAt: z.string().nullable() }) }),
});

const ENQUEUE = `mutation($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { clientMutationId }
}`;
const DEQUEUE = "mutation($id: ID!) { dequeuePullRequest(input: { id: $id }) { clientMutationId } }";

export class GitHub extends RestForge implements Forge {
  /** `author_association` names a relationship and not a right, so the right is asked for. */
  mayWrite(login: string): Promise<boolean> {
    return this.remember(`write ${login}`, async () => {
      const route = "GET collaborators/{login}/permission";
      const asked = await unless([404], this.api.ask(z.object({ permission: reply.text }), route, { login }));
      return ["admin", "maintain", "write"].includes(asked?.permission ?? "");
    });
  }

  async pullsFrom(branch: string): Promise<Pull[]> {
    // The filter needs the owner's present name, which the remote lacks after a transfer.
    const { full_name } = await this.remember("repository", () => this.repository());
    const head = `${(full_name || this.api.location.repo).split("/")[0]}:${branch}`;
    const pulls = await this.api.list(reply.pullReply, "GET pulls", { state: "all", head });
    return pulls
      .filter(({ head }) => head.branch === branch && !head.isFork)
      .sort((one, other) => other.number - one.number);
  }

  async pullComments(number: number): Promise<Comment[]> {
    const inline = await this.api.list(inlineReply, `GET pulls/${number}/comments`);
    const reviews = await this.api.list(reply.reviewReply, `GET pulls/${number}/reviews`);
    // The token's user is shown their own drafts.
    const drafts = new Set(reviews.filter((review) => !reply.isSubmitted(review)).map(({ id }) => id));
    const placed = inline.filter(({ review }) => !drafts.has(review ?? 0)).map(({ comment }) => comment);
    return reply.oldestFirst([...(await this.issueComments(number)), ...placed, ...reply.reviewComments(reviews)]);
  }

  checks(commit: string): Promise<CiCheck[]> {
    return githubChecks(this.api, commit);
  }

  jobLog(_commit: string, { workflow }: CiCheck): Promise<JobLog> {
    return githubJobLog(this.api, workflow?.jobId);
  }

  mergeRules(branch: string): Promise<MergeRules> {
    return githubRules(this.api, branch);
  }

  mergeState(number: number, rules: MergeRules): Promise<MergeState> {
    return githubMergeState(this.api, number, rules);
  }

  /** The queue takes only what meets the branch's rules, even from an admin. */
  enqueue(number: number, head: string): Promise<string | undefined> {
    return this.mutatePull(number, ENQUEUE, { head });
  }

  dequeue(number: number): Promise<string | undefined> {
    return this.mutatePull(number, DEQUEUE);
  }

  private async mutatePull(number: number, mutation: string, variables: object = {}): Promise<string | undefined> {
    const { node_id: id } = await this.api.ask(z.object({ node_id: reply.text }), `GET pulls/${number}`);
    return (await this.api.graphql(mutation, { id, ...variables })).refusal;
  }

  protected sendMerge(number: number, { head, method, title, message }: MergeRequest): Promise<unknown> {
    const commit = method === "rebase" ? {} : { commit_title: title, commit_message: message };
    return this.api.send(`PUT pulls/${number}/merge`, { merge_method: method, sha: head, ...commit });
  }

  protected sendUpdate(number: number, { head }: Pick<MergeRequest, "head">): Promise<unknown> {
    return this.api.send(`PUT pulls/${number}/update-branch`, { expected_head_sha: head });
  }

  protected isTooEarly({ code, hostMessage = "" }: ApiRejection, { mergeable }: Pull): boolean {
    if (code === 409 || /base branch was modified|merge already in progress/i.test(hostMessage)) return true;
    return code === 405 && mergeable !== false && /not mergeable/i.test(hostMessage);
  }

  /** The filter is a comma-separated list, so it cannot name a label that has a comma. */
  protected labelled(label: string): Promise<(Issue | undefined)[]> {
    return this.api.list(reply.issueReply, "GET issues", {
      state: "open",
      ...(!label.includes(",") && { labels: label }),
    });
  }

  /** A renamed repository redirects too, but to an issue that is still its own. */
  protected override async wasTransferred({ data, headers }: Awaited<ReturnType<Api["send"]>>): Promise<boolean> {
    if (!headers[REDIRECTED]) return false;
    const { repository_url } = this.api.read(z.object({ repository_url: z.string() }), data, "GET issues");
    return repository_url !== (await this.repository()).url;
  }

  /** The timeline has labels and titles. Only GraphQL says when the body was edited. */
  async issueHistory(number: number, label: string): Promise<IssueHistory> {
    const events = await this.api.list(eventReply, `GET issues/${number}/timeline`);
    const given = events.findLast((event) => event.event === "labeled" && reply.sameName(event.label?.name, label));
    const renamedAt = events.findLast(({ event }) => event === "renamed")?.created_at ?? 0;
    const [owner, name] = this.api.location.repo.split("/");
    const asked = this.api.graphql(LAST_EDIT, { owner, name, number });
    const issue = lastEditReply.safeParse((await unless([403, 404], asked))?.data).data?.repository.issue;
    return {
      labelledAt: given?.created_at || undefined,
      editedAt: issue && Math.max(renamedAt, reply.time.parse(issue.lastEditedAt)),
    };
  }

  async hasLabel(label: string): Promise<boolean> {
    return (await unless([404], this.api.send("GET labels/{label}", { label }))) !== undefined;
  }

  async addLabel(number: number, label: string): Promise<void> {
    if (!(await this.hasLabel(label)))
      await unless([422], this.api.send("POST labels", { name: label, color: "d93f0b" }));
    await this.api.send(`POST issues/${number}/labels`, { labels: [label] });
  }

  async removeLabel(number: number, label: string): Promise<void> {
    await this.api.send(`DELETE issues/${number}/labels/{label}`, { label }).catch((error) => {
      if (!isRejection(error, 404) || !/label/i.test(error.hostMessage ?? "")) throw error;
    });
  }
}
