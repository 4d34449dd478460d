import { type Finding, fine, warning } from "../../engine/status/finding.ts";
import { noSuchRemote, remoteUrl } from "../../forge/location.ts";
import type { TemporalSettings } from "../../settings/schema.ts";
import type { Repository } from "../../system/repository.ts";
import { plural } from "../../system/text.ts";
import { clientFor, listWorkers } from "../../workers/client.ts";
import { temporalError } from "../../workers/sdk.ts";

export async function checkWorkers(repository: Repository, settings: TemporalSettings): Promise<Finding> {
  const { address, queue, remote } = settings;
  if ((await remoteUrl(repository, remote, "push")) === undefined) throw noSuchRemote(remote);
  const workers = await listWorkers(await clientFor(settings, repository.root), settings).catch((error: unknown) => {
    throw temporalError(settings, error);
  });
  const where = `the queue "${queue}" at ${address}`;
  if (workers.length === 0) return warning("workers", `None is listening on ${where}.`, "Start one: foldloop worker");
  return fine("workers", `${plural(workers.length, "worker")} on ${where}. The checks below are of this machine.`);
}
