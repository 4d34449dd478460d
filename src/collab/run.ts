// Rounds of turns, until the feature is delivered or a stop condition is met. A restart is an ordinary step.
import path from "node:path";
import { installHint, isInstalled } from "../agents/installed.ts";
import { type Engine, FatalError } from "../engine/engine.ts";
import { findAgent } from "../settings/roles.ts";
import { SEATS } from "../settings/vocabulary.ts";
import { EXIT, type ExitCode, ExpectedError } from "../system/errors.ts";
import { dollars, hash, plural } from "../system/text.ts";
import { readChannel } from "./channel.ts";
import { type Content, contentOf, readFiles } from "./files.ts";
import type { Home } from "./home.ts";
import { checksOf, describeDelivery, promote } from "./promote.ts";
import { refreshPages } from "./report.ts";
import { featureText } from "./scaffold.ts";
import {
  allSigned,
  type FeatureRecord,
  hasSigned,
  isDue,
  isOutsider,
  ORDER,
  phaseOf,
  SIGNS,
  unheard,
} from "./standing.ts";
import { landTurn, takeTurn } from "./turn.ts";
import { homeOf, logEvent, readPage, recordOf, shown, updateRecord, type WorkspaceFeature } from "./workspace.ts";

export interface Ending {
  exitCode: ExitCode;
  message: string;
}

/** Found out before anyone is paid. */
function requireReady({ settings }: Engine, feature: WorkspaceFeature): void {
  const file = path.join(feature.dir, "feature.md");
  if (["", featureText(feature.name).trim()].includes(readPage(file).trim()))
    throw new ExpectedError(
      `${shown(file)} does not say what is wanted yet.`,
      "Write the task and its definition of done there.",
    );
  checksOf(feature);
  for (const { seat, agent: name } of homeOf(feature.workspace).players) {
    const agent = findAgent(settings, name);
    if (agent && isInstalled(agent)) continue;
    const cause = `The ${seat} is "${name}", and ${agent ? "its program was not found" : "there is no such agent"}.`;
    throw new FatalError(
      cause,
      `${agent ? installHint(agent) : "List it under `agents` in foldloop.yaml."} Or name another in home.md's roster.`,
    );
  }
}

function overCap({ spend }: FeatureRecord, { usd, tokens }: Home): string | undefined {
  if (usd !== undefined && spend.usd >= usd)
    return `it has cost ${dollars(spend.usd)}, and the spend cap in home.md is ${dollars(usd)}`;
  return tokens !== undefined && spend.tokens >= tokens
    ? `it has cost ${spend.tokens} tokens, and the cap in home.md is ${tokens}`
    : undefined;
}

/** Talk alone is no progress. */
function markOf(record: FeatureRecord, content: Content): string {
  return hash(
    content,
    SEATS.map((seat) => [hasSigned(record, seat, content, "plan"), hasSigned(record, seat, content, "work")]),
  );
}

export async function runFeature(
  engine: Engine,
  feature: WorkspaceFeature,
  rounds: number | undefined,
): Promise<Ending> {
  requireReady(engine, feature);
  landTurn(engine, feature);
  const stop = (why: string, exitCode: ExitCode = EXIT.refused): Ending => {
    updateRecord(feature, (record) => delete record.run);
    logEvent(feature, `stopped: ${why}`);
    return { exitCode, message: `Stopped with nothing delivered: ${why}.` };
  };
  let checked: string | undefined;
  for (; ; refreshPages(feature.workspace)) {
    const home = homeOf(feature.workspace);
    const { players } = home;
    const entries = readChannel(feature);
    const record = recordOf(feature);
    const files = readFiles(feature.dir);
    const content = contentOf(files);
    const hasHeard = unheard(record, players, entries).length === 0;
    if (allSigned(record, content, "work") && hasHeard && checked !== content.work) {
      const { work, files: given = [] } = record.delivered ?? {};
      if (work === content.work && given.every(([name]) => files.has(`deliverables/${name}`))) {
        updateRecord(feature, (stored) => delete stored.run);
        return { exitCode: EXIT.fine, message: "It is delivered already, and nothing has changed since." };
      }
      const promotion = await promote(engine, feature);
      if ("delivered" in promotion)
        return {
          exitCode: EXIT.fine,
          message: `All three agree. ${describeDelivery(feature, promotion.delivered)}`,
        };
      engine.emit({ type: "result", task: shown(feature.dir), good: false, message: promotion.refused });
      if (recordOf(feature).failed?.work === content.work) checked = content.work;
      continue;
    }

    const asker = players.find(({ seat }) => {
      const { asked, read } = record.stances[seat] ?? {};
      return asked === hash(content) && !entries.slice(read).some(({ from }) => isOutsider(from, players));
    });
    if (asker)
      return stop(`${asker.name} waits for your answer. Post it with \`foldloop collab post\`, or edit the brief`);

    const { run } = record;
    const phase = phaseOf(record, content);
    const waiting =
      run?.phase === phase ? ORDER[phase].slice(ORDER[phase].findLastIndex((seat) => run.done.includes(seat)) + 1) : [];
    const player = waiting
      .flatMap((seat) => players.filter((one) => one.seat === seat))
      .find((one) => isDue(record, one, phase, content, entries));
    if (player) {
      const capped = overCap(record, home);
      if (capped) return stop(capped, EXIT.later);
      await takeTurn(engine, feature, player, players, phase);
      continue;
    }

    const mark = markOf(record, content);
    const idle = run?.mark === mark ? run.idle + 1 : 0;
    const round = run?.round ?? 0;
    if (idle >= home.idleRounds)
      return stop(`neither the ${SIGNS[phase]} nor a sign-off has changed in ${plural(idle, "round")}`);
    if (round >= (rounds ?? home.rounds)) return stop(`it is out of rounds, after ${round}`);
    updateRecord(feature, (stored) =>
      Object.assign(stored, { run: { round: round + 1, idle, mark, phase, done: [] } }),
    );
  }
}
