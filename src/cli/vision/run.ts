import { loadVision } from "../../settings/vision.ts";
import { Later } from "../../stages/engine.ts";
import { asTrouble, EXIT, type ExitCode } from "../../system/trouble.ts";
import type { Digest } from "../../tick/digest.ts";
import { Turns } from "../../tick/turns.ts";
import { drive } from "../drive.ts";
import { digestText } from "../print-digest.ts";
import { openProject } from "../project.ts";
import { visionText } from "./print.ts";
import { lookAtVision } from "./status.ts";

export default async function run({ watch }: { watch?: boolean }): Promise<ExitCode> {
  const project = await openProject();
  loadVision(project.repository.root);
  const turns = new Turns();
  const describe = async (digest: Digest): Promise<string> => {
    // A vision.json that is being edited is named in the digest.
    const report = await lookAtVision(project).catch((error: unknown) =>
      asTrouble(error) ? undefined : Promise.reject(error),
    );
    return [digestText(digest), report && visionText(report)].filter(Boolean).join("\n\n");
  };
  try {
    await drive(project, { until: watch ? "stopped" : "idle", turn: (round) => turns.take(round) }, describe);
  } catch (error) {
    if (!(error instanceof Later) || watch) throw error;
    throw new Later(error.message, `${error.next} \`foldloop vision run --watch\` waits for that.`, error.until);
  }
  return (await lookAtVision(project)).scenarios.every(({ met }) => met) ? EXIT.fine : EXIT.refused;
}
