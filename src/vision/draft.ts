import { bullets } from "../engine/calls/prompt.ts";
import type { Engine } from "../engine/engine.ts";
import { EXIT, ExpectedError } from "../system/errors.ts";
import { listBranches } from "../system/refs.ts";
import { fenced } from "../system/text.ts";
import { DRAFT } from "./answers.ts";
import { emptyCommit, tipOf } from "./branch.ts";
import { askTwice, VISION } from "./context.ts";
import { checkVision, type Vision, visionSchema } from "./file.ts";

/** Goals and scenarios from the person's words. They count only once the person has confirmed them. */
export async function draftVision(engine: Engine, idea: string): Promise<Vision["goals"]> {
  const { commit, tree } = (await tipOf(engine, await listBranches(engine.repository))) ?? (await emptyCommit(engine));
  engine.emit({ type: "step", task: VISION, step: "drafting" });
  const mistakesIn = (answer: unknown): string | undefined => {
    const checked = checkVision(answer);
    return "mistakes" in checked ? checked.mistakes.join("; ") : undefined;
  };
  const parts: [string, string][] = [
    ["What the owner wants", fenced(idea, "markdown")],
    ["The project's checks", bullets(engine.settings.verify.map(({ run }) => `\`${run}\``))],
  ];
  const reply = await askTwice(
    engine,
    { role: "planner", instructions: "vision-drafter", commit, tree, files: [], parts, form: DRAFT },
    mistakesIn,
  );
  if ("answer" in reply) return visionSchema.parse(reply.answer).goals;
  throw new ExpectedError(
    `The planner gave no draft that can be used, twice: ${reply.failure}.`,
    "Nothing was written. `foldloop logs vision` shows what it said.",
    EXIT.refused,
  );
}
