import { z } from "zod";
import { type Api, isRejection, type Rejection, unless } from "./api.ts";
import type { Comment, Forge, Issue, Pull } from "./forge.ts";
import { githubChecks } from "./github-checks.ts";
import { askGraph, dequeue, enqueue, githubMergeState } from "./github-merging.ts";
import { githubRules } from "./github-rules.ts";
import type { MergeRequest, MergeRules, MergeState } from "./merging.ts";
import * as reply from "./replies.ts";
import { RestForge, type Wanted } from "./rest-forge.ts";
import { REDIRECTED } from "./transport.ts";

const inlineReply = reply.commentFields
  .extend({
    path: reply.words,
    line: reply.maybeNumber,
    original_line: reply.maybeNumber,
    diff_hunk: reply.maybeWords,
    in_reply_to_id: reply.maybeNumber,
    pull_request_review_id: reply.maybeNumber,
  })
  .transform((said) => ({
    review: said.pull_request_review_id,
    comment: {
      ...reply.asComment("inline", said),
      place: { file: said.path, line: said.line ?? said.original_line, hunk: said.diff_hunk },
      ...(said.in_reply_to_id && { replyTo: `inline-${said.in_reply_to_id}` }),
    } satisfies Comment,
  }));

const eventReply = z.object({
  event: reply.words,
  created_at: reply.time,
  label: z.object({ name: reply.words }).optional().catch(undefined),
});

const LAST_EDIT = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } }
}`;
const lastEditReply = z.object({
  repository: z.object({ issue: z.object({ lastEditedAt: z.string().nullable() }) }),
});

export class GitHub extends RestForge {
  constructor(api: Api) {
    super(api, githubChecks(api));
  }

  protected all<T>(shape: z.ZodType<T>, route: string, parameters: Record<string, unknown> = {}): Promise<T[]> {
    return this.api.linked(shape, route, parameters);
  }

  /** `author_association` names a relationship and not a right, so the right is asked for. */
  mayWrite(login: string): Promise<boolean> {
    return this.recall(`write ${login}`, async () => {
      const asked = this.api.ask(z.object({ permission: reply.words }), "GET collaborators/{login}/permission", {
        login,
      });
      return ["admin", "maintain", "write"].includes((await unless([404], asked))?.permission ?? "");
    });
  }

  async pullsFrom(branch: string): Promise<Pull[]> {
    // The filter needs the owner's present name, which the remote lacks after a transfer.
    const { full_name } = await this.recall("repository", () => this.repository());
    const head = `${(full_name || this.api.place.repo).split("/")[0]}:${branch}`;
    const pulls = await this.all(reply.pullReply, "GET pulls", { state: "all", head });
    return pulls
      .filter(({ head }) => head.branch === branch && !head.isFork)
      .sort((one, other) => other.number - one.number);
  }

  protected createPull({ branch, ...rest }: Wanted): Promise<Pull> {
    return this.api.ask(reply.pullReply, "POST pulls", { head: branch, ...rest });
  }

  async pullComments(number: number): Promise<Comment[]> {
    const inline = await this.all(inlineReply, `GET pulls/${number}/comments`);
    const reviews = await this.all(reply.reviewReply, `GET pulls/${number}/reviews`);
    // The token's user is shown their own drafts.
    const drafts = new Set(reviews.filter((review) => !reply.isSubmitted(review)).map(({ id }) => id));
    const placed = inline.filter(({ review }) => !drafts.has(review ?? 0)).map(({ comment }) => comment);
    return reply.oldestFirst([...(await this.issueComments(number)), ...placed, ...reply.reviewComments(reviews)]);
  }

  mergeRules(branch: string): Promise<MergeRules> {
    return githubRules(this.api, branch);
  }

  mergeState(number: number, rules: MergeRules): Promise<MergeState> {
    return githubMergeState(this.api, number, rules);
  }

  enqueue(number: number, head: string): Promise<string | undefined> {
    return enqueue(this.api, number, head);
  }

  dequeue(number: number): Promise<string | undefined> {
    return dequeue(this.api, number);
  }

  protected sendMerge(number: number, { head, method, title, message }: MergeRequest): Promise<unknown> {
    const words = method === "rebase" ? {} : { commit_title: title, commit_message: message };
    return this.api.send(`PUT pulls/${number}/merge`, { merge_method: method, sha: head, ...words });
  }

  protected sendUpdate(number: number, { head }: Pick<MergeRequest, "head">): Promise<unknown> {
    return this.api.send(`PUT pulls/${number}/update-branch`, { expected_head_sha: head });
  }

  protected isEarly({ code, words = "" }: Rejection, { mergeable }: Pull): boolean {
    if (code === 409 || /base branch was modified|merge already in progress/i.test(words)) return true;
    return code === 405 && mergeable !== false && /not mergeable/i.test(words);
  }

  /** The filter is a list with commas. */
  protected labelled(label: string): Promise<(Issue | undefined)[]> {
    return this.all(reply.issueReply, "GET issues", { state: "open", ...(!label.includes(",") && { labels: label }) });
  }

  /** A renamed repository redirects too, but to an issue that is still its own. */
  protected override async wasTransferred({ data, headers }: Awaited<ReturnType<Api["send"]>>): Promise<boolean> {
    if (!headers[REDIRECTED]) return false;
    const { repository_url } = this.api.read(z.object({ repository_url: z.string() }), data, "GET issues");
    return repository_url !== (await this.repository()).url;
  }

  /** The timeline has labels and titles. Only GraphQL says when the body was edited. */
  async issueHistory(number: number, label: string): ReturnType<Forge["issueHistory"]> {
    const events = await this.all(eventReply, `GET issues/${number}/timeline`);
    const given = events.findLast((event) => event.event === "labeled" && reply.sameName(event.label?.name, label));
    const renamedAt = events.findLast(({ event }) => event === "renamed")?.created_at ?? 0;
    const [owner, name] = this.api.place.repo.split("/");
    const asked = askGraph(this.api, LAST_EDIT, { owner, name, number });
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
      if (!isRejection(error, 404) || !/label/i.test(error.words ?? "")) throw error;
    });
  }
}
