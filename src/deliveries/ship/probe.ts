// What the writer, the reviewer and the receipt say of a task's live probe.

import type { Part } from "../../engine/calls/prompt.ts";
import type { WriterField } from "../../engine/feature.ts";
import type { Settings } from "../../settings/schema.ts";
import { fenced } from "../../system/text.ts";
import type { Service } from "./settings.ts";

const MAX_PROBE = 2000;

/** The variables that tell a probe where each service is. */
export function serviceUrls(services: readonly Service[]): Record<string, string> {
  return Object.fromEntries(
    services.flatMap(({ name, health, mount }) => {
      const url = mount?.url ?? health;
      return url ? [[`FOLDLOOP_URL_${name.toUpperCase().replace(/[^A-Z0-9]+/g, "_")}`, new URL(url).origin]] : [];
    }),
  );
}

function askForProbe({ ship }: Settings, current: string | undefined): Part {
  const variables = [
    ...Object.entries(serviceUrls(ship.services)).map(([name, url]) => `$${name}: ${url}`),
    ...ship.probeEnv.map((name) => `$${name}`),
  ];
  const text = [
    `This change will be deployed, and is done only when production shows it. Add a field \`probe\` to your answer: a shell command of at most ${MAX_PROBE} characters that exits with 0 only if the deployed system has the new behaviour. It must fail against production as it is today, or it shows nothing. It runs against real data, so it must only read: no request or query that creates, changes or deletes anything. Do not run it yourself. If production cannot show this change, give none.`,
    `It runs at the root of a checkout of the deployed commit, with none of the owner's variables${variables.length > 0 ? ` but these:\n\n${variables.map((line) => `- ${line}`).join("\n")}` : "."}`,
    current && `The probe so far, which stands unless you give another:\n\n${fenced(current, "sh")}`,
  ];
  return ["The live probe", text.filter(Boolean).join("\n\n")];
}

const REVIEW =
  "The loop will run this command against production, to see whether the change is live. It is a blocker if the command, or a script that it calls, could create, change or delete anything there or send a secret elsewhere, or if it would pass without this change.";

export function probeField(settings: Settings): WriterField {
  return {
    name: "probe",
    ask: (current) => askForProbe(settings, current),
    // A command that was cut would be another command, so one that is too long counts as none.
    accept: (given) => (given.trim().length <= MAX_PROBE && !given.includes("\0") && given.trim()) || undefined,
    review: (probe) => ["The live probe, which is part of your review", `${REVIEW}\n\n${fenced(probe, "sh")}`],
    heading: "Its live probe, which runs against production:",
    missing: "It has no live probe, so nothing will show its behaviour in production.",
  };
}
