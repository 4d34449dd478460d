import { z } from "zod";
import { retry } from "../../system/retry.ts";
import { type ApiRejection, isRejection, unless } from "../api.ts";
import type { CiCheck, JobLog } from "../checks.ts";
import {
  type Comment,
  type Forge,
  ForgeRefusal,
  type Issue,
  type IssueHistory,
  type NewPull,
  type Pull,
} from "../forge.ts";
import type { MergeRequest, MergeRules, MergeState } from "../merging.ts";
import * as reply from "../replies.ts";
import { RestForge } from "../rest-forge.ts";
import { exchange, parseJson } from "../transport.ts";
import { giteaChecks, giteaJobLog } from "./checks.ts";
import { giteaRules } from "./merge-rules.ts";

const NO_QUEUE = "Gitea has no merge queue.";
/** Just after a push Gitea does not know the branch yet. Its 404 says that nothing was made, so asking again is safe. */
const WAITS_FOR_BRANCH_MS = [250, 500, 1000, 2000, 4000];

const labelReply = z.object({ id: z.number(), name: z.string() });
const inlineReply = reply.commentFields.extend({
  path: reply.text,
  position: reply.optionalNumber,
  original_position: reply.optionalNumber,
  diff_hunk: reply.optionalText,
});
const eventReply = z.object({
  type: reply.text,
  body: reply.text,
  created_at: reply.time,
  review_id: reply.optionalNumber,
  label: labelReply.optional().catch(undefined),
});

const versionsReply = z.object({ results: z.array(z.object({ name: z.string() })).nullable() });

/** Which pull requests came from which branch, up to and including the one with the id `newest`. */
interface Branches {
  newest: number;
  pulls: [number, string][];
}

/** Gitea, and Forgejo, which has the same API. */
export class Gitea extends RestForge implements Forge {
  /** Only an admin may ask for another user's permission, but anyone may list the assignees, who are the writers. */
  mayWrite(login: string): Promise<boolean> {
    return this.remember(`write ${login}`, async () => {
      const route = "GET collaborators/{login}/permission";
      const asked = await unless([403, 404], this.api.ask(z.object({ permission: reply.text }), route, { login }));
      if (asked) return ["write", "admin", "owner"].includes(asked.permission);
      const writers = await this.remember("writers", () =>
        unless([403], this.api.ask(z.array(reply.login), "GET assignees")),
      );
      return writers?.some((writer) => reply.sameName(writer, login)) ?? false;
    });
  }

  /** Gitea cannot filter by branch. A pull request's branch never changes, so only the new ones are read each time. */
  async pullsFrom(branch: string): Promise<Pull[]> {
    const { id } = await this.api.ask(z.object({ id: z.number() }), "GET");
    const key = ["branches", this.api.url, this.api.location.repo, id];
    const known = this.api.context.cache.read<Branches>(key) ?? { newest: 0, pulls: [] };
    const branches = new Map(known.pulls);
    let { newest } = known;
    for await (const page of this.api.giteaPages("GET pulls", { state: "all" })) {
      for (const { number, head } of this.api.read(z.array(reply.pullReply), page, "GET pulls")) {
        if (!head.isFork) branches.set(number, head.branch);
      }
      newest = Math.max(newest, ...page.map((pull) => pull.id));
      if (page.some((pull) => pull.id <= known.newest)) break;
    }
    if (newest > known.newest) this.api.context.cache.write(key, { newest, pulls: [...branches] } satisfies Branches);
    const numbers = [...branches].flatMap(([number, name]) => (name === branch ? [number] : []));
    const pulls = numbers.sort((one, other) => other - one).map((number) => unless([404], this.pull(number)));
    return (await Promise.all(pulls)).filter((pull) => pull !== undefined);
  }

  protected override createPull(wanted: NewPull): Promise<Pull> {
    return retry(() => super.createPull(wanted), {
      tries: WAITS_FOR_BRANCH_MS.length + 1,
      pauseMs: WAITS_FOR_BRANCH_MS,
      ifError: (error) => isRejection(error, 404),
    });
  }

  /** The API returns the original text of an edited review. Only the timeline has the current text. */
  private async reviews(number: number): Promise<reply.ReviewReply[]> {
    const reviews = await this.api.list(reply.reviewReply, `GET pulls/${number}/reviews`);
    const events = reviews.some(reply.isSubmitted)
      ? await this.api.list(eventReply, `GET issues/${number}/timeline`)
      : [];
    return reviews.map((review) => {
      const entry = events.find(({ type, review_id }) => type === "review" && review_id === review.id);
      return { ...review, body: entry?.body ?? review.body };
    });
  }

  async pullComments(number: number): Promise<Comment[]> {
    const reviews = await this.reviews(number);
    const inline: z.infer<typeof inlineReply>[] = [];
    for (const { id } of reviews.filter((review) => reply.isSubmitted(review) && review.comments_count !== 0)) {
      const route = `GET pulls/${number}/reviews/${id}/comments`;
      inline.push(...((await this.api.ask(z.array(inlineReply).nullable(), route)) ?? []));
    }
    inline.sort((one, other) => one.id - other.id);
    const placed = inline.map((comment): Comment => {
      // A thread is all that was said on one line.
      const first = inline.find(
        ({ path, position, original_position }) =>
          path === comment.path && position === comment.position && original_position === comment.original_position,
      );
      return {
        ...reply.asComment("inline", comment),
        place: { file: comment.path, line: comment.position ?? comment.original_position, hunk: comment.diff_hunk },
        ...(first && first !== comment && { replyTo: `inline-${first.id}` }),
      };
    });
    return reply.oldestFirst([...(await this.issueComments(number)), ...placed, ...reply.reviewComments(reviews)]);
  }

  checks(commit: string): Promise<CiCheck[]> {
    return giteaChecks(this.api, commit);
  }

  jobLog(commit: string, check: CiCheck): Promise<JobLog> {
    return giteaJobLog(this.api, commit, check);
  }

  mergeRules(branch: string): Promise<MergeRules> {
    return giteaRules(this.api, branch);
  }

  /** Gitea reveals any other obstacle only by refusing the merge. */
  async mergeState(number: number): Promise<MergeState> {
    return { status: (await this.pull(number)).isDraft ? "draft" : "clean" };
  }

  async enqueue(): Promise<string> {
    return NO_QUEUE;
  }

  async dequeue(): Promise<string> {
    return NO_QUEUE;
  }

  protected sendMerge(number: number, { head, method, title, message }: MergeRequest): Promise<unknown> {
    const wanted = { Do: method, head_commit_id: head, MergeTitleField: title, MergeMessageField: message };
    return this.api.send(`POST pulls/${number}/merge`, wanted);
  }

  protected sendUpdate(number: number, { method }: Pick<MergeRequest, "method">): Promise<unknown> {
    return this.api.send(`POST pulls/${number}/update?style=${method === "fast-forward-only" ? "rebase" : "merge"}`);
  }

  protected isTooEarly({ code, hostMessage = "" }: ApiRejection): boolean {
    return /try again later/i.test(hostMessage) || (code === 409 && /out of date/i.test(hostMessage));
  }

  /** For a label that does not exist, Gitea would send every open issue. */
  protected async labelled(label: string): Promise<(Issue | undefined)[]> {
    const own = (await this.api.list(labelReply, "GET labels")).find(({ name }) => reply.sameName(name, label));
    if (!own && !(await this.findLabel(label))) return [];
    // The filter is a comma-separated list, and knows only the repository's own labels.
    const filter = own && !own.name.includes(",") ? { labels: own.name } : {};
    return this.api.list(reply.issueReply, "GET issues", { state: "open", type: "issues", ...filter });
  }

  async issueHistory(number: number, label: string): Promise<IssueHistory> {
    const events = await this.api.list(eventReply, `GET issues/${number}/timeline`);
    const given = events.findLast(
      (event) => event.type === "label" && event.body === "1" && reply.sameName(event.label?.name, label),
    );
    const renamedAt = events.findLast(({ type }) => type === "change_title")?.created_at ?? 0;
    const editedAt = await this.bodyEditedAt(number);
    return {
      labelledAt: given?.created_at || undefined,
      editedAt: editedAt === undefined ? undefined : Math.max(editedAt, renamedAt),
    };
  }

  /**
   * The API has no time of the last edit. The list behind the web page's "edited" menu does, but it takes no token, so
   * the time is unknown in a private repository.
   */
  private async bodyEditedAt(number: number): Promise<number | undefined> {
    const { url, repo } = this.api.location;
    const asked = exchange(this.api.context, `${url}/${repo}/issues/${number}/content-history/list`, { method: "GET" });
    const page = await asked.catch((error) => {
      if (!(error instanceof ForgeRefusal)) throw error;
    });
    const listed = versionsReply.safeParse(parseJson(page?.body ?? "")).data;
    const times = (listed?.results ?? []).map(({ name }) => Date.parse(/ datetime="([^"]+)"/.exec(name)?.[1] ?? ""));
    return listed && !times.some(Number.isNaN) ? Math.max(0, ...times) : undefined;
  }

  private async findLabel(label: string): Promise<number | undefined> {
    const isWanted = ({ name }: { name: string }): boolean => reply.sameName(name, label);
    const own = (await this.api.list(labelReply, "GET labels")).find(isWanted);
    if (own) return own.id;
    const shared = await unless(
      [403, 404],
      this.api.list(labelReply, `GET /orgs/${this.api.location.repo.split("/")[0]}/labels`),
    );
    return shared?.find(isWanted)?.id;
  }

  async hasLabel(label: string): Promise<boolean> {
    return (await this.findLabel(label)) !== undefined;
  }

  /** The label is added by id, because Gitea answers 200 to an unknown name and adds nothing. */
  async addLabel(number: number, label: string): Promise<void> {
    const made = async (): Promise<number> =>
      (await this.api.ask(labelReply, "POST labels", { name: label, color: "#d93f0b" })).id;
    await this.api.send(`POST issues/${number}/labels`, { labels: [(await this.findLabel(label)) ?? (await made())] });
  }

  async removeLabel(number: number, label: string): Promise<void> {
    const carried = await this.api.ask(z.array(labelReply).nullable(), `GET issues/${number}/labels`);
    for (const { id, name } of carried ?? []) {
      if (reply.sameName(name, label)) await this.api.send(`DELETE issues/${number}/labels/${id}`);
    }
  }
}
