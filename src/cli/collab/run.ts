import { reportFeature } from "../../collab/report.ts";
import { runFeature } from "../../collab/run.ts";
import { samenessNote } from "../../collab/scaffold.ts";
import { homeOf, locateFeature, recordOf } from "../../collab/workspace.ts";
import { describeSpend } from "../../engine/calls/spend.ts";
import { RetryLater } from "../../engine/engine.ts";
import { type ExitCode, ExpectedError } from "../../system/errors.ts";
import { inert, say } from "../print.ts";
import { working } from "./engine.ts";
import { featureLines } from "./print.ts";

export default async function run(typed: string, { rounds }: { rounds?: string }): Promise<ExitCode> {
  if (rounds !== undefined && !/^[1-9]\d*$/.test(rounds))
    throw new ExpectedError(`--rounds takes a whole number above zero, not "${rounds}".`, "For example: --rounds 6");
  const feature = await locateFeature(typed);
  const { exitCode, message } = await working(feature, async (engine) => {
    const sameness = samenessNote(engine.settings, homeOf(feature.workspace).players);
    if (sameness) engine.emit({ type: "notice", message: sameness });
    return runFeature(engine, feature, rounds === undefined ? undefined : Number(rounds));
  }).catch((error: unknown) => {
    // At the daily cap or a usage limit too, the person should see how far it got.
    if (error instanceof RetryLater) say(featureLines(reportFeature(feature)));
    throw error;
  });
  say(
    `${featureLines(reportFeature(feature))}\n\n${inert(message)}\nIt has cost ${describeSpend(recordOf(feature).spend)}.`,
  );
  return exitCode;
}
