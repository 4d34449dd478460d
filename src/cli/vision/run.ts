import { RetryLater } from "../../engine/engine.ts";
import type { Digest } from "../../engine/status/digest.ts";
import { asExpectedError, EXIT, type ExitCode } from "../../system/errors.ts";
import { loadVision } from "../../vision/file.ts";
import { visionSchedule } from "../../vision/routines.ts";
import { drive } from "../drive.ts";
import { digestText } from "../print-digest.ts";
import { openProject } from "../project.ts";
import { visionText } from "./print.ts";
import { lookAtVision } from "./status.ts";

export default async function run({ watch }: { watch?: boolean }): Promise<ExitCode> {
  const project = await openProject();
  loadVision(project.repository.root);
  const describe = async (digest: Digest): Promise<string> => {
    // A vision.json that is being edited is named in the digest.
    const report = await lookAtVision(project).catch((error: unknown) =>
      asExpectedError(error) ? undefined : Promise.reject(error),
    );
    return [digestText(digest), report && visionText(report)].filter(Boolean).join("\n\n");
  };
  try {
    await drive(project, { until: watch ? "stopped" : "idle", only: visionSchedule() }, describe);
  } catch (error) {
    if (!(error instanceof RetryLater) || watch) throw error;
    throw new RetryLater(error.message, `${error.next} \`foldloop vision run --watch\` waits for that.`, error.until);
  }
  return (await lookAtVision(project)).scenarios.every(({ met }) => met) ? EXIT.fine : EXIT.refused;
}
