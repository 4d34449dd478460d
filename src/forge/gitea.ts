import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { type Api, type Rejection, unless } from "./api.ts";
import { type Comment, type Forge, ForgeRefusal, type Issue, type Pull } from "./forge.ts";
import { giteaChecks } from "./gitea-checks.ts";
import { allPages, pages } from "./gitea-pages.ts";
import { giteaRules } from "./gitea-rules.ts";
import type { MergeRequest, MergeRules, MergeState } from "./merging.ts";
import * as reply from "./replies.ts";
import { RestForge, type Wanted } from "./rest-forge.ts";
import { exchange, type Line, parseJson } from "./transport.ts";

const NO_QUEUE = "Gitea has no merge queue.";
/** Just after a push Gitea does not know the branch yet. Its 404 says that nothing was made, so asking again is safe. */
const WAITS_FOR_BRANCH_MS = [250, 500, 1000, 2000, 4000];

const labelReply = z.object({ id: z.number(), name: z.string() });
const inlineReply = reply.commentFields.extend({
  path: reply.words,
  position: reply.maybeNumber,
  original_position: reply.maybeNumber,
  diff_hunk: reply.maybeWords,
});
const eventReply = z.object({
  type: reply.words,
  body: reply.words,
  created_at: reply.time,
  review_id: reply.maybeNumber,
  label: labelReply.optional().catch(undefined),
});

const versionsReply = z.object({ results: z.array(z.object({ name: z.string() })).nullable() });

/** Which pull requests came from which branch, up to and including the one with the id `newest`. */
interface Branches {
  newest: number;
  pulls: [number, string][];
}

/** Gitea, and Forgejo, which has the same API. */
export class Gitea extends RestForge {
  constructor(
    api: Api,
    private readonly line: Line,
  ) {
    super(api, giteaChecks(api));
  }

  protected all<T>(shape: z.ZodType<T>, route: string, parameters: object = {}): Promise<T[]> {
    return allPages(this.api, shape, route, parameters);
  }

  /** Only an admin of the repository may ask for another's permission. Anyone may list who can be assigned: its writers. */
  mayWrite(login: string): Promise<boolean> {
    return this.recall(`write ${login}`, async () => {
      const route = "GET collaborators/{login}/permission";
      const asked = await unless([403, 404], this.api.ask(z.object({ permission: reply.words }), route, { login }));
      if (asked) return ["write", "admin", "owner"].includes(asked.permission);
      const writers = await this.recall("writers", () =>
        unless([403], this.api.ask(z.array(reply.login), "GET assignees")),
      );
      return writers?.some((writer) => reply.sameName(writer, login)) ?? false;
    });
  }

  /** Gitea cannot filter by branch. A pull request's branch never changes, so only the new ones are read each time. */
  async pullsFrom(branch: string): Promise<Pull[]> {
    const { id } = await this.api.ask(z.object({ id: z.number() }), "GET");
    const key = ["branches", this.api.url, this.api.place.repo, id];
    const known = this.line.cache.read<Branches>(key) ?? { newest: 0, pulls: [] };
    const branches = new Map(known.pulls);
    let { newest } = known;
    for await (const page of pages(this.api, "GET pulls", { state: "all" })) {
      for (const { number, head } of this.api.read(z.array(reply.pullReply), page, "GET pulls")) {
        if (!head.isFork) branches.set(number, head.branch);
      }
      newest = Math.max(newest, ...page.map((pull) => pull.id));
      if (page.some((pull) => pull.id <= known.newest)) break;
    }
    if (newest > known.newest) this.line.cache.write(key, { newest, pulls: [...branches] } satisfies Branches);
    const numbers = [...branches].flatMap(([number, name]) => (name === branch ? [number] : []));
    const pulls = numbers.sort((one, other) => other - one).map((number) => unless([404], this.pull(number)));
    return (await Promise.all(pulls)).filter((pull) => pull !== undefined);
  }

  protected async createPull({ branch, ...rest }: Wanted): Promise<Pull> {
    const create = (): Promise<Pull> => this.api.ask(reply.pullReply, "POST pulls", { head: branch, ...rest });
    for (const wait of WAITS_FOR_BRANCH_MS) {
      const made = await unless([404], create());
      if (made) return made;
      await sleep(wait);
    }
    return create();
  }

  /** A review keeps its first words for good. Only its entry in the timeline has an edit. */
  private async reviews(number: number): Promise<reply.Review[]> {
    const reviews = await this.all(reply.reviewReply, `GET pulls/${number}/reviews`);
    const events = reviews.some(reply.isSubmitted) ? await this.all(eventReply, `GET issues/${number}/timeline`) : [];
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
    const placed = inline.map((said): Comment => {
      // A thread is all that was said on one line.
      const first = inline.find(
        ({ path, position, original_position }) =>
          path === said.path && position === said.position && original_position === said.original_position,
      );
      return {
        ...reply.asComment("inline", said),
        place: { file: said.path, line: said.position ?? said.original_position, hunk: said.diff_hunk },
        ...(first && first !== said && { replyTo: `inline-${first.id}` }),
      };
    });
    return reply.oldestFirst([...(await this.issueComments(number)), ...placed, ...reply.reviewComments(reviews)]);
  }

  mergeRules(branch: string): Promise<MergeRules> {
    return giteaRules(this.api, branch);
  }

  /** Gitea gives the rest of its judgement only as the refusal of a merge. */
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

  protected isEarly({ code, words = "" }: Rejection): boolean {
    return /try again later/i.test(words) || (code === 409 && /out of date/i.test(words));
  }

  /** For a label that does not exist, Gitea would send every open issue. */
  protected async labelled(label: string): Promise<(Issue | undefined)[]> {
    const own = (await this.labels("GET labels")).find(({ name }) => reply.sameName(name, label));
    if (!own && !(await this.findLabel(label))) return [];
    // The filter is a list with commas, of the repository's own labels.
    const filter = own && !own.name.includes(",") ? { labels: own.name } : {};
    return this.all(reply.issueReply, "GET issues", { state: "open", type: "issues", ...filter });
  }

  async issueHistory(number: number, label: string): ReturnType<Forge["issueHistory"]> {
    const events = await this.all(eventReply, `GET issues/${number}/timeline`);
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

  /** The API does not say. The list behind the page's "edited" menu does, but takes no token: a private one is unknown. */
  private async bodyEditedAt(number: number): Promise<number | undefined> {
    const { url, repo } = this.api.place;
    const asked = exchange(this.line, `${url}/${repo}/issues/${number}/content-history/list`, { method: "GET" });
    const page = await asked.catch((error) => {
      if (!(error instanceof ForgeRefusal)) throw error;
    });
    const listed = versionsReply.safeParse(parseJson(page?.body ?? "")).data;
    const times = (listed?.results ?? []).map(({ name }) => Date.parse(/ datetime="([^"]+)"/.exec(name)?.[1] ?? ""));
    return listed && !times.some(Number.isNaN) ? Math.max(0, ...times) : undefined;
  }

  private labels(route: string): Promise<z.infer<typeof labelReply>[]> {
    return this.all(labelReply, route);
  }

  private async findLabel(label: string): Promise<number | undefined> {
    const isIt = ({ name }: { name: string }): boolean => reply.sameName(name, label);
    const own = (await this.labels("GET labels")).find(isIt);
    if (own) return own.id;
    const shared = await unless([403, 404], this.labels(`GET /orgs/${this.api.place.repo.split("/")[0]}/labels`));
    return shared?.find(isIt)?.id;
  }

  async hasLabel(label: string): Promise<boolean> {
    return (await this.findLabel(label)) !== undefined;
  }

  /** By id: an unknown name gets a 200 and no label. */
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
