import { z } from "zod";
import { clip } from "../system/text.ts";
import { type Api, type ApiRejection, isRejection, unless } from "./api.ts";
import type { Comment, Issue, NewPull, Pull } from "./forge.ts";
import type { MergeRequest, MergeResult, ReviewVerdict } from "./merging.ts";
import {
  conversationReply,
  issueReply,
  latestVerdicts,
  oldestFirst,
  pullReply,
  reviewReply,
  sameName,
  text,
  uniqueBy,
} from "./replies.ts";

const REMEMBER_MS = 3 * 60_000;
const LONGEST_TITLE = 255;
const LONGEST_BODY = 65_000;

const repositoryReply = z.object({
  url: text,
  full_name: text,
  permissions: z.object({ push: z.boolean() }).optional().catch(undefined),
});

/** What GitHub and Gitea do alike. */
export abstract class RestForge {
  private readonly remembered = new Map<string, { at: number; value: unknown }>();

  constructor(protected readonly api: Api) {}

  abstract pullsFrom(branch: string): Promise<Pull[]>;
  abstract hasLabel(label: string): Promise<boolean>;
  protected abstract labelled(label: string): Promise<(Issue | undefined)[]>;
  protected abstract sendMerge(number: number, wanted: MergeRequest): Promise<unknown>;
  protected abstract sendUpdate(number: number, wanted: Pick<MergeRequest, "head" | "method">): Promise<unknown>;
  /** Whether a merge was turned away only because the host has not caught up. */
  protected abstract isTooEarly(rejection: ApiRejection, pull: Pull): boolean;

  /** Remembers, for a few minutes, an answer that seldom changes. A failure is not remembered. */
  protected async remember<T>(key: string, ask: () => Promise<T>): Promise<T> {
    for (const [name, { at }] of this.remembered) if (Date.now() - at > REMEMBER_MS) this.remembered.delete(name);
    if (!this.remembered.has(key)) this.remembered.set(key, { value: await ask(), at: Date.now() });
    return this.remembered.get(key)?.value as T;
  }

  /** `permissions` are those of the token's user. */
  repository(): Promise<z.infer<typeof repositoryReply>> {
    return this.api.ask(repositoryReply, "GET");
  }

  self(): Promise<string | undefined> {
    return this.remember("self", async () => {
      return (await unless([403], this.api.ask(z.object({ login: z.string() }), "GET /user")))?.login;
    });
  }

  async openPulls(): Promise<Pull[]> {
    return uniqueBy(await this.api.list(pullReply, "GET pulls", { state: "open" }), ({ number }) => number);
  }

  pull(number: number): Promise<Pull> {
    return this.api.ask(pullReply, `GET pulls/${number}`);
  }

  protected createPull({ branch, ...rest }: NewPull): Promise<Pull> {
    return this.api.ask(pullReply, "POST pulls", { head: branch, ...rest });
  }

  async openPull(wanted: NewPull): Promise<Pull> {
    try {
      return await this.createPull({ ...wanted, ...fitted(wanted) });
    } catch (error) {
      if (!isRejection(error, 409, 422)) throw error;
      const open = (await this.pullsFrom(wanted.branch)).find(
        ({ state, base }) => state === "open" && base === wanted.base,
      );
      if (!open) throw error;
      return open;
    }
  }

  async editPull(number: number, edit: { title?: string; body?: string }): Promise<void> {
    await this.api.send(`PATCH pulls/${number}`, fitted(edit));
  }

  async closePull(number: number): Promise<void> {
    if ((await this.pull(number)).state === "open") await this.api.send(`PATCH pulls/${number}`, { state: "closed" });
  }

  async verdicts(number: number): Promise<ReviewVerdict[]> {
    // An earlier pull request may have been deleted since.
    return latestVerdicts((await unless([404], this.api.list(reviewReply, `GET pulls/${number}/reviews`))) ?? []);
  }

  async updateBranch(number: number, wanted: Pick<MergeRequest, "head" | "method">): Promise<string | undefined> {
    const rejection = await rejectionOf(this.sendUpdate(number, wanted));
    return rejection && (rejection.hostMessage || rejection.message);
  }

  async merge(number: number, wanted: MergeRequest): Promise<MergeResult> {
    const rejection = await rejectionOf(this.sendMerge(number, wanted));
    // The codes mean several things each, so the pull request itself is asked what happened.
    const pull = await this.pull(number);
    if (pull.merge) return { outcome: "merged", commit: pull.merge.commit };
    if (!rejection || pull.state === "merged") return { outcome: "later" };
    if (pull.state === "closed") return { outcome: "forbidden", why: "The pull request is closed." };
    if (pull.head.commit !== wanted.head) return { outcome: "moved" };
    if (/is behind the base/i.test(rejection.hostMessage ?? "")) return { outcome: "behind" };
    if (this.isTooEarly(rejection, pull)) return { outcome: "later" };
    return { outcome: "forbidden", why: rejection.hostMessage || rejection.message };
  }

  async issues(label: string): Promise<Issue[]> {
    const issues = (await this.labelled(label))
      .filter((issue) => issue !== undefined)
      .filter(({ isOpen, labels }) => isOpen && labels.some((name) => sameName(name, label)));
    return uniqueBy(issues, ({ number }) => number).sort((one, other) => one.number - other.number);
  }

  async issue(number: number): Promise<Issue | undefined> {
    const route = `GET issues/${number}`;
    const reply = await unless([404, 410], this.api.send(route));
    if (reply && !(await this.wasTransferred(reply))) return this.api.read(issueReply, reply.data, route);
    // A token that has lost sight of the repository gets 404 too, and that must not withdraw every task.
    await this.api.send("GET issues", { state: "open" });
    return undefined;
  }

  protected async wasTransferred(_reply: Awaited<ReturnType<Api["send"]>>): Promise<boolean> {
    return false;
  }

  async issueComments(number: number): Promise<Comment[]> {
    return oldestFirst(await this.api.list(conversationReply, `GET issues/${number}/comments`));
  }

  async comment(number: number, body: string): Promise<void> {
    await this.api.send(`POST issues/${number}/comments`, fitted({ body }));
  }

  async closeIssue(number: number): Promise<void> {
    await this.api.send(`PATCH issues/${number}`, { state: "closed" });
  }
}

async function rejectionOf(sent: Promise<unknown>): Promise<ApiRejection | undefined> {
  try {
    return void (await sent);
  } catch (error) {
    if (isRejection(error, 403, 404, 405, 409, 422)) return error;
    throw error;
  }
}

/** Cuts text to the hosts' limits. A body loses its middle, since a marker may stand at either end. */
function fitted({ title, body }: { title?: string; body?: string }): { title?: string; body?: string } {
  const cut = (text: string): string =>
    `${clip(text, LONGEST_BODY - 2000)}\n\n(Cut to fit.)\n\n${text.slice(-1900).replace(/^[\uDC00-\uDFFF]/, "")}`;
  return {
    ...(title !== undefined && { title: clip(title, LONGEST_TITLE) }),
    ...(body !== undefined && { body: body.length > LONGEST_BODY ? cut(body) : body }),
  };
}
