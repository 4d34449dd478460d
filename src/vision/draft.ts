import { checkVision, type Vision, visionSchema } from "../settings/vision.ts";
import type { Engine } from "../stages/engine.ts";
import { bullets } from "../stages/prompt.ts";
import { listBranches } from "../system/refs.ts";
import { fenced } from "../system/text.ts";
import { EXIT, Trouble } from "../system/trouble.ts";
import { DRAFT } from "./answers.ts";
import { emptyCommit, tipOf } from "./branch.ts";
import { askTwice, VISION } from "./context.ts";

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
  const counsel = await askTwice(
    engine,
    { role: "planner", instructions: "vision-drafter", commit, tree, files: [], parts, form: DRAFT },
    mistakesIn,
  );
  if ("answer" in counsel) return visionSchema.parse(counsel.answer).goals;
  throw new Trouble(
    `The planner gave no draft that can be used, twice: ${counsel.failure}.`,
    "Nothing was written. `foldloop logs vision` shows what it said.",
    EXIT.refused,
  );
}
