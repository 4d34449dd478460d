// The commands for people, and for agents in their own terminals.
import { post as postEntries, settleRewrite } from "../../collab/channel.ts";
import { MAX_MESSAGE, namesIn, TYPES } from "../../collab/entries.ts";
import { describeDelivery, playerNamed, promote as promoteWork, sign as signAs } from "../../collab/promote.ts";
import { refreshPages, reportFeature } from "../../collab/report.ts";
import { isOutsider } from "../../collab/standing.ts";
import { homeOf, locateAll, locateFeature, shown } from "../../collab/workspace.ts";
import { EXIT, type ExitCode, ExpectedError } from "../../system/errors.ts";
import { oneLine } from "../../system/text.ts";
import { inert, note, say } from "../print.ts";
import { working } from "./engine.ts";
import { featureLines } from "./print.ts";

function requireMessage(typed: string): string {
  const message = oneLine(typed, Infinity);
  if (message && message.length <= MAX_MESSAGE) return message;
  throw new ExpectedError(
    message ? `The message is over ${MAX_MESSAGE} characters.` : "The message is empty.",
    "Say it in a line or two, and keep the rest in your scratchpad.",
  );
}

export async function post(
  typed: string,
  words: string[],
  options: { from: string; to: string; type: string; ref: string },
): Promise<ExitCode> {
  const type = TYPES.find((known) => known === options.type.toLowerCase());
  if (!type)
    throw new ExpectedError(`"${oneLine(options.type)}" is not a type of entry.`, `Choose from ${TYPES.join(", ")}.`);
  const [from, ...more] = namesIn(options.from.replace(/-+>|→|=>/g, ","));
  if (!from || more.length > 0) throw new ExpectedError("--from takes one name.", "For example: --from claude");
  const message = requireMessage(words.join(" "));
  const feature = await locateFeature(typed);
  postEntries(feature, [{ from, to: namesIn(options.to), type, ref: options.ref, message }]);
  refreshPages(feature.workspace);
  const { players } = homeOf(feature.workspace);
  for (const name of namesIn(options.to).filter((one) => one !== "person" && isOutsider(one, players)))
    note(inert(`${name} is not on the roster, so no agent hears this under that name.`));
  say("Posted.");
  return EXIT.fine;
}

export async function sign(typed: string, { as, refuse }: { as: string; refuse?: string }): Promise<ExitCode> {
  const feature = await locateFeature(typed);
  const done = signAs(feature, playerNamed(feature, as), refuse === undefined ? undefined : requireMessage(refuse));
  refreshPages(feature.workspace);
  say(`${inert(done)}\n\n${featureLines(reportFeature(feature))}`);
  return EXIT.fine;
}

export async function promote(typed: string): Promise<ExitCode> {
  const feature = await locateFeature(typed);
  const promotion = await working(feature, (engine) => promoteWork(engine, feature));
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
    const kept = (restore || accept) && settleRewrite(feature, restore ? "restore" : "accept");
    if (kept)
      say(
        inert(
          `${shown(feature.dir)}: collab.md is ${restore ? "restored" : "accepted"}. The other version is kept in ${shown(kept)}.`,
        ),
      );
    const { problems } = reportFeature(feature);
    for (const line of problems.length > 0 ? problems : ["nothing is wrong."])
      say(oneLine(`${shown(feature.dir)}: ${line}`));
    count += problems.length;
  }
  return count > 0 ? EXIT.refused : EXIT.fine;
}
