// The commands for people, and for agents in their own terminals.

import { post as postEntries, resolveRewrite } from "../../collab/channel.ts";
import type { TypedFields } from "../../collab/manual.ts";
import { requireMessage, signAs } from "../../collab/manual.ts";
import { describeDelivery, promote as promoteWork } from "../../collab/promote.ts";
import { refreshPages, reportFeature } from "../../collab/report.ts";
import { isPerson } from "../../collab/voting.ts";
import { displayPath, locateAll, locateFeature, settingsOf } from "../../collab/workspace.ts";
import { EXIT, type ExitCode, ExpectedError } from "../../system/errors.ts";
import { oneLine } from "../../system/text.ts";
import { inert, note, say } from "../print.ts";
import { withEngine } from "./engine.ts";
import { featureLines } from "./print.ts";

export async function post(typed: string, words: string[], options: TypedFields): Promise<ExitCode> {
  const message = requireMessage(words.join(" "), options);
  const feature = await locateFeature(typed);
  postEntries(feature, [message]);
  refreshPages(feature.workspace);
  const { members } = settingsOf(feature.workspace);
  for (const name of message.to.filter((one) => one !== "person" && isPerson(one, members)))
    note(inert(`${name} is not on the roster, so no agent hears this under that name.`));
  say("Posted.");
  return EXIT.fine;
}

export async function sign(typed: string, { as, refuse }: { as: string; refuse?: string }): Promise<ExitCode> {
  const feature = await locateFeature(typed);
  const done = signAs(feature, as, refuse);
  refreshPages(feature.workspace);
  say(`${inert(done)}\n\n${featureLines(reportFeature(feature))}`);
  return EXIT.fine;
}

export async function promote(typed: string): Promise<ExitCode> {
  const feature = await locateFeature(typed);
  const promotion = await withEngine(feature, (engine) => promoteWork(engine, feature));
  if ("refused" in promotion) throw new ExpectedError(promotion.refused, "Nothing was delivered.", EXIT.refused);
  say(inert(describeDelivery(feature, promotion.delivered)));
  return EXIT.fine;
}

export async function status(typed: string | undefined, { json }: { json?: boolean }): Promise<ExitCode> {
  const features = (await locateAll(typed ?? ".")).map(reportFeature);
  say(json ? JSON.stringify({ version: 1, features }) : features.map(featureLines).join("\n\n"));
  return EXIT.fine;
}

export async function audit(
  typed: string | undefined,
  { restore, accept }: { restore?: boolean; accept?: boolean },
): Promise<ExitCode> {
  if (restore && accept) throw new ExpectedError("--restore and --accept do not go together.", "Choose one.");
  let count = 0;
  for (const feature of await locateAll(typed ?? ".")) {
    const dir = displayPath(feature.dir);
    const kept = (restore || accept) && resolveRewrite(feature, restore ? "restore" : "accept");
    const done = restore ? "restored" : "accepted";
    if (kept) say(inert(`${dir}: collab.md is ${done}. The other version is kept in ${displayPath(kept)}.`));
    const { problems } = reportFeature(feature);
    for (const line of problems.length > 0 ? problems : ["nothing is wrong."]) say(oneLine(`${dir}: ${line}`));
    count += problems.length;
  }
  return count > 0 ? EXIT.refused : EXIT.fine;
}
