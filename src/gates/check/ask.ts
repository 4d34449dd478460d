// The checker's prompt and answer.

import path from "node:path";
import { z } from "zod";
import { INPUT_FOLDER } from "../../agents/agent.ts";
import { browserFiles, playwrightFolder } from "../../app/needed-files.ts";
import type { Work } from "../../board/run.ts";
import type { AnswerForm } from "../../engine/calls/answers.ts";
import { diffParts } from "../../engine/calls/diff-parts.ts";
import { briefParts, bullets, type Part } from "../../engine/calls/prompt.ts";
import { type AgentReply, runAgent } from "../../engine/calls/run-agent.ts";
import { type Engine, jobContext } from "../../engine/engine.ts";
import type { Subject } from "../../engine/feature.ts";
import { agentsFor } from "../../settings/roles.ts";
import { fenced } from "../../system/text.ts";
import type { Spec } from "./spec.ts";
import { specOf } from "./spec.ts";

const STATE_FILE = "signed-in-state.json";

const schema = z
  .object({
    surface: z.enum(["ui", "none"]),
    spec: z.string().trim().default(""),
    notShown: z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(z.string())).default([]),
  })
  .refine(({ surface, spec }) => surface === "none" || spec !== "", "the surface is ui, but there is no spec");
type Answer = z.output<typeof schema>;

const EXAMPLE = {
  surface: "ui | none",
  spec: "for ui: the whole source of the ES module",
  notShown: ["a part of the brief that the spec does not show, and why"],
};
const FORM: AnswerForm<Answer> = {
  schema,
  request: `End your reply with this JSON object.\n\n${fenced(JSON.stringify(EXAMPLE, null, 2), "json")}`,
};

export interface Site {
  url: string;
  browser: string;
  /** The browser's state once signed in. */
  state: string | undefined;
}

function describeSite({ url, browser, state }: Site): string {
  return bullets([
    `The app runs with the change at ${url}, from another copy of the project. Do not start or stop it.`,
    `To explore it in a browser, import \`chromium\` and \`expect\` from ${JSON.stringify(path.join(playwrightFolder(), "test.mjs"))} and launch with \`executablePath: ${JSON.stringify(browser)}\`. Install nothing.`,
    ...(state
      ? [
          `Your spec's page starts signed in. To explore signed in, use \`storageState: "${INPUT_FOLDER}/${STATE_FILE}"\`.`,
        ]
      : []),
  ]);
}

/** What the checker is told of the last spec, if that was for this brief. */
function history(spec: Spec | undefined, work: Work): Part[] {
  if (!spec?.source || !spec.fault) return [];
  const ask =
    spec.tree === work.tree
      ? "The loop could not use it. Mend it: a second failure blocks the task."
      : "It was written before the code last changed, and does not pass now. If the app is still wrong, give the same claim again. If the spec is out of date, mend it and keep its claims' words: a claim that failed and is then dropped is reported to the owner.";
  return [["The last spec", `${ask}\n\n${fenced(spec.fault)}\n\n${fenced(spec.source, "js")}`]];
}

export async function askChecker(engine: Engine, subject: Subject, site: Site): Promise<AgentReply<Answer>> {
  const { task, run, work } = subject;
  const [agent] = agentsFor(engine.settings, "checker");
  if (!agent) return { failure: "no agent plays the checker" };
  const diff = await diffParts(engine.repository, run.base, work.commit);
  const { parts, files } = await briefParts(engine, task);
  return runAgent(engine, jobContext(engine, task), {
    key: task.record.key,
    role: "checker",
    agent,
    commit: work.commit,
    tree: work.tree,
    explores: true,
    alsoSees: browserFiles(site.browser),
    staysHere: true,
    files: [...files, ...diff.files, ...(site.state ? [{ name: STATE_FILE, text: site.state }] : [])],
    parts: [...parts, ...diff.parts, ["The running app", describeSite(site)], ...history(specOf(subject), work)],
    form: FORM,
  });
}
