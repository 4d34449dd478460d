// One agent's turn: in its own copy of the feature's folder, from which only its own files come back.
import path from "node:path";
import { z } from "zod";
import { listed } from "../diff/change.ts";
import { ask, said } from "../engine/calls/answers.ts";
import { bullets, type Part } from "../engine/calls/prompt.ts";
import { runAgent } from "../engine/calls/run-agent.ts";
import { type Engine, FatalError, logDirOf } from "../engine/engine.ts";
import type { JobContext } from "../jobs/job.ts";
import { corrected } from "../jobs/spent.ts";
import { findAgent } from "../settings/roles.ts";
import { EXIT } from "../system/errors.ts";
import { createNew } from "../system/files.ts";
import { fenced, hash, oneLine, plural, short } from "../system/text.ts";
import { post, readChannel } from "./channel.ts";
import { withCopy } from "./copy.ts";
import { type Entry, type Message, namesIn, SIGNED, TYPES } from "./entries.ts";
import { contentOf, type Files, fileOf, putFile, readFiles, TooLarge } from "./files.ts";
import type { Player } from "./home.ts";
import { afterVote, type FeatureRecord, isOutsider, ORDER, type Phase, SIGNS, type Taken, unread } from "./standing.ts";
import { sortChanges } from "./take-back.ts";
import { logEvent, recordOf, shown, updateRecord, type WorkspaceFeature, withWorkspaceLock } from "./workspace.ts";

const TURN = {
  schema: z.object({
    signOff: z.boolean(),
    messages: z
      .array(
        z.object({
          to: z.preprocess((value) => [value ?? []].flat().join(", "), z.string().default("")),
          type: z.preprocess(
            (value) => TYPES.find((type) => type === String(value).toLowerCase()) ?? "comment",
            z.enum(TYPES),
          ),
          ref: z.string().default(""),
          message: said,
        }),
      )
      .default([]),
  }),
  request: ask({
    signOff: false,
    messages: [
      {
        to: "a name from the roster, person, or all",
        type: TYPES.join(" | "),
        ref: "plan/plan.md D1",
        message: "one or two lines",
      },
    ],
  }),
};

const MAX_MESSAGES = 30;

export function featureContext({ repository, settings, emit, signal }: Engine, feature: WorkspaceFeature): JobContext {
  return { repository, settings, emit, signal, task: shown(feature.dir), logDir: logDirOf(repository, "collab") };
}

function partsFor(
  record: FeatureRecord,
  player: Player,
  players: readonly Player[],
  phase: Phase,
  entries: readonly Entry[],
): Part[] {
  const owner = ORDER[phase][0];
  const folder = phase === "planning" ? "plan/" : "IR/";
  const duty =
    owner === player.seat
      ? `Write or revise ${folder}, and answer what was said to you.`
      : `Judge ${folder} as it stands.`;
  const news = unread(record, player, entries)
    .slice(-40)
    .map(({ from, type, ref, message }) => `${from} (${[type, ref].filter(Boolean).join(", ")}): ${message}`);
  const refusals = players.flatMap(({ seat, name }) =>
    seat !== player.seat && record.stances[seat]?.objection ? `${name}: ${record.stances[seat].objection}` : [],
  );
  return [
    [
      "The roster",
      bullets(
        players.map(
          ({ seat, name }) =>
            `${name} is the ${seat}${seat === player.seat ? `. That is you, and your scratchpad is agents/${name}.md` : ""}`,
        ),
      ),
    ],
    ["New for you in collab/collab.md", news.length > 0 && fenced(news.join("\n"))],
    ["Why others have not signed", owner === player.seat && refusals.length > 0 && fenced(refusals.join("\n"))],
    ["This turn", `The phase is ${phase}. ${duty} \`signOff\` is about ${folder} as it is when you end.`],
  ];
}

interface Seen {
  files: Files;
  entries: Entry[];
  phase: Phase;
}

function weigh(
  record: FeatureRecord,
  player: Player,
  players: readonly Player[],
  seen: Seen,
  after: Files,
  answer: z.output<typeof TURN.schema>,
): Taken {
  const { seat, name } = player;
  const { own, messages: typed, strays, hasTampered } = sortChanges(seen.files, after, player, players);
  const landed = new Map([
    ...[...seen.files].filter(([file]) => !own.includes(file)),
    ...[...after].filter(([file]) => own.includes(file)),
  ]);
  const content = contentOf(landed);
  // A planner that changes the plan during the implementation is signing a plan again.
  const phase = content.plan === contentOf(seen.files).plan ? seen.phase : "planning";
  const target = content[SIGNS[phase]];
  const folder = phase === "planning" ? "plan/" : "IR/";
  const told = answer.messages.map((one): Message => ({ ...one, from: name, to: namesIn(one.to) }));
  const messages = [...told, ...typed]
    .map((one) => ({ ...one, to: one.to.length > 0 ? one.to : ["all"] }))
    .slice(0, MAX_MESSAGES);
  const obstacle =
    target === undefined
      ? `${folder} is empty.`
      : hasTampered
        ? "It judged a copy that it had changed, so its sign-off does not count."
        : undefined;
  const signs = answer.signOff && !obstacle;
  const objection = signs
    ? undefined
    : oneLine(
        [answer.signOff && obstacle, ...messages.map(({ message }) => message)].filter(Boolean).join(" "),
        1000,
      ) ||
      obstacle ||
      "It gave no reason.";
  const vote: Message = {
    from: name,
    to: ["all"],
    type: "scoreboard",
    ref: folder,
    message: `${SIGNED} on ${short(target ?? "")}.`,
  };
  const isForPerson = ({ type, to }: Message): boolean =>
    type === "question" && to.every((one) => isOutsider(one, players));
  const did = [
    own.length > 0 && `changed ${listed(own)}`,
    strays.length > 0 && `asked for ${plural(strays.length, "edit")} of files that are not its own`,
    signs ? `signed ${folder}` : `did not sign ${folder}`,
  ];
  return {
    seat,
    files: own.map((file) => ({
      name: file,
      was: seen.files.get(file)?.digest ?? null,
      bytes: after.get(file)?.bytes.toString("base64") ?? null,
      isProgram: after.get(file)?.isProgram ?? false,
    })),
    // The sign-off first, or it would close the requests that come with it.
    messages: [...(signs ? [vote] : []), ...messages],
    events: [`${name} ${did.filter(Boolean).join(", ")}`],
    at: Date.now(),
    stance: {
      ...afterVote(record.stances[seat], phase, content, signs),
      read: seen.entries.length,
      turn: record.turns + 1,
      objection,
      agent: player.agent,
      asked: !signs && messages.length > 0 && messages.every(isForPerson) ? hash(content) : undefined,
    },
  };
}

/** Puts a paid turn into the folder. Doing it twice is the same as doing it once. */
export function landTurn(engine: Engine, feature: WorkspaceFeature): void {
  withWorkspaceLock(feature.workspace, () => {
    const { taken } = recordOf(feature);
    if (!taken) return;
    readChannel(feature);
    const now = readFiles(feature.dir);
    const events = [...taken.events];
    // Removals first, since a folder may take a file's name.
    for (const { name, was, bytes, isProgram } of taken.files.toSorted(
      (one, other) => Number(one.bytes !== null) - Number(other.bytes !== null),
    )) {
      const file = bytes === null ? undefined : fileOf(Buffer.from(bytes, "base64"), isProgram);
      const there = now.get(name)?.digest ?? null;
      if (there === was) putFile(feature.dir, name, file);
      else if (there !== (file?.digest ?? null)) {
        const kept = path.join(feature.stateDir, `turn-${taken.stance.turn}`, name);
        if (file) createNew(kept, file.bytes);
        events.push(
          `${name} was edited meanwhile, and that edit stays${file ? `; the agent's is in ${shown(kept)}` : ""}`,
        );
      }
    }
    post(feature, taken.messages, taken.at);
    logEvent(feature, events.join("; "), taken.at);
    updateRecord(feature, (record) => {
      Object.assign(record, {
        taken: undefined,
        turns: taken.stance.turn,
        stances: { ...record.stances, [taken.seat]: taken.stance },
      });
      record.run?.done.push(taken.seat);
    });
    const { objection } = taken.stance;
    engine.emit({
      type: "result",
      task: shown(feature.dir),
      good: !objection,
      message: `${events.join("; ")}${objection ? `: ${objection}` : ""}`,
    });
  });
}

export async function takeTurn(
  outer: Engine,
  feature: WorkspaceFeature,
  player: Player,
  players: readonly Player[],
  phase: Phase,
): Promise<void> {
  const engine: Engine = {
    ...outer,
    // A stand-in could be the very model whose work it is to judge.
    settings: { ...outer.settings, roles: { ...outer.settings.roles, fallback: undefined } },
  };
  const agent = findAgent(engine.settings, player.agent);
  if (!agent)
    throw new FatalError(
      `home.md names "${player.agent}" as the ${player.seat}, and there is no such agent.`,
      "Correct the roster, or list it under `agents` in foldloop.yaml.",
    );
  const once = async (): Promise<string | undefined> => {
    engine.emit({ type: "step", task: shown(feature.dir), step: `${phase}: ${player.name}, the ${player.seat}` });
    const seen = { entries: readChannel(feature), files: readFiles(feature.dir), phase };
    const record = recordOf(feature);
    return withCopy(feature, seen.files, async (folder) => {
      const job = {
        role: `collab-${player.seat}` as const,
        agent,
        folder,
        explores: true,
        commit: "",
        tree: "",
        files: [],
        key: undefined,
      };
      const parts = partsFor(record, player, players, phase, seen.entries);
      const reply = await runAgent(engine, featureContext(engine, feature), {
        ...job,
        instructions: "collab",
        parts,
        form: TURN,
        onSpend: (before, after) =>
          void updateRecord(feature, (stored) => {
            stored.spend = corrected(stored.spend, before, after);
          }),
      });
      if ("failure" in reply) return reply.failure;
      const taken = weigh(recordOf(feature), player, players, seen, readFiles(folder.cwd), reply.answer);
      return void updateRecord(feature, (stored) => Object.assign(stored, { taken }));
    }).catch((error: unknown) =>
      error instanceof TooLarge ? `${player.name} left over 5,000 files or 100 MB` : Promise.reject(error),
    );
  };
  const failure = (await once()) && (await once());
  if (failure)
    throw new FatalError(
      `The ${player.seat} could not run, twice: ${failure}`,
      "Nothing of its turn has landed. `foldloop logs collab` shows what it did, and the next run goes on from here.",
      EXIT.refused,
    );
  landTurn(engine, feature);
}
