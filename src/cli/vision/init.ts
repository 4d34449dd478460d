import fs from "node:fs";
import path from "node:path";
import type { Project } from "../../engine/engine.ts";
import { Stopped } from "../../jobs/job.ts";
import { endOrphans } from "../../jobs/orphans.ts";
import { SETTINGS_FILE } from "../../settings/vocabulary.ts";
import { EXIT, type ExitCode, ExpectedError } from "../../system/errors.ts";
import { asText, createNew, ifPresent } from "../../system/files.ts";
import { oneLine, plural } from "../../system/text.ts";
import { draftVision } from "../../vision/draft.ts";
import { scenariosOf, type Vision } from "../../vision/file.ts";
import { hasVision, VISION_FILE } from "../../vision/names.ts";
import { engineFor } from "../engine.ts";
import { catchInterrupts } from "../interrupts.ts";
import { live } from "../live.ts";
import { note, paint, say } from "../print.ts";
import { openProject } from "../project.ts";
import { inTerminal, interview } from "./interview.ts";

type Goals = Vision["goals"];

const MAX_PRD_BYTES = 200_000;
const DRAFT_FILE = "vision.draft.json";
const SCHEMA = "./node_modules/foldloop/schema/vision.schema.json";

/** The words themselves, or the file that they name. */
function ideaIn(words: string): string {
  const stats = words.length < 255 ? ifPresent(() => fs.statSync(words)) : undefined;
  if (!stats?.isFile()) {
    if (/^\S+\.(md|markdown|txt|rst|pdf|docx)$/i.test(words))
      throw new ExpectedError(`There is no file ${words}.`, "Give a PRD's path, or a sentence.");
    return words;
  }
  if (stats.size > MAX_PRD_BYTES)
    throw new ExpectedError(`${words} is over 200 kB.`, "Give the part that says what is wanted.");
  const text = asText(fs.readFileSync(words))?.trim();
  if (!text)
    throw new ExpectedError(
      `${words} is ${text === undefined ? "not UTF-8 text" : "empty"}.`,
      "Save it as UTF-8 text or markdown.",
    );
  return text;
}

async function draft(project: Project, idea: string): Promise<Goals> {
  const display = live();
  const engine = engineFor(project, catchInterrupts().now, display.listen);
  await endOrphans(project.repository, project.settings, engine.emit);
  return draftVision(engine, idea)
    .catch((error: unknown) =>
      Promise.reject(
        error instanceof Stopped ? new ExpectedError("It was stopped.", "Nothing was written.", EXIT.later) : error,
      ),
    )
    .finally(display.rest);
}

function show(goals: Goals): void {
  for (const { id, title, scenarios } of goals) {
    say(paint("bold", oneLine(title || id)));
    for (const { id: name, description, rubric, threshold, test } of scenarios)
      say(
        `  ${paint("bold", oneLine(name))}  ${oneLine(description)}\n    rubric: ${oneLine(rubric)}\n    threshold: ${threshold}\n    test: ${oneLine(test, 20_000)}`,
      );
    say();
  }
}

/** Under the first of these names that is free: a draft may hold the person's edits. */
function write(root: string, name: string, goals: Goals): string {
  const text = `${JSON.stringify({ $schema: fs.existsSync(path.join(root, SCHEMA)) ? SCHEMA : undefined, version: 1, goals }, null, 2)}\n`;
  for (let nth = 1; ; nth++) {
    const file = nth === 1 ? name : `vision.draft${nth}.json`;
    if (createNew(path.join(root, file), text)) return file;
  }
}

export default async function init(idea: string[], { yes }: { yes?: boolean }): Promise<ExitCode> {
  const project = await openProject();
  const { root } = project.repository;
  if (hasVision(root))
    throw new ExpectedError(
      `${VISION_FILE} is already there, and stays as it is.`,
      "Edit it: `foldloop vision run` plans only what you change.",
    );
  const words = idea.join(" ").trim();
  if (!words && !process.stdin.isTTY)
    throw new ExpectedError(
      "The interview needs a terminal.",
      'Give a sentence or a PRD instead: foldloop vision init "a recipe box"',
    );

  const goals = words ? await draft(project, ideaIn(words)) : await inTerminal(interview);
  if (words) show(goals);
  const confirm = (): Promise<boolean> =>
    inTerminal(async (ask) =>
      /^y(es)?$/i.test(await ask("Is this the bar? The loop will run these test commands. [y/N]")),
    ).catch((error: unknown) => (error instanceof ExpectedError ? false : Promise.reject(error)));
  const isConfirmed = !words || yes || (process.stdin.isTTY && (await confirm()));
  const file = write(root, isConfirmed ? VISION_FILE : DRAFT_FILE, goals);
  say(`Wrote ${file}: ${plural(goals.length, "goal")}, ${plural(scenariosOf({ goals }).length, "scenario")}.`);
  if (file !== VISION_FILE) note(`It counts once you have read it, and renamed it to ${VISION_FILE}.`);
  const { setup, verify } = project.settings;
  if (setup === undefined && verify.length === 0)
    note(
      `Tests run in a fresh checkout. If they need packages, put the command that installs them as \`setup\` in ${SETTINGS_FILE}.`,
    );
  note("Next: foldloop vision run --watch");
  return EXIT.fine;
}
