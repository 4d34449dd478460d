// The words for each way in which a UI check can end. No effects.

import type { Obstacle } from "../../app/jobs.ts";
import type { ClaimResult, PageError } from "../../app/report.ts";
import type { GateResult, Shot } from "../../board/run.ts";
import { listed } from "../../diff/change.ts";
import { oneLine } from "../../system/text.ts";
import { quoted } from "./audit.ts";
import type { Spec } from "./spec.ts";

export interface Result extends Omit<GateResult, "key"> {
  /** The spec passes with the change, and fails on the base. */
  proved: boolean;
  sentences: string[];
  reservations: string[];
  notShown: string[];
  shots: Shot[];
  /** The evidence file that shows the page on which a claim failed. */
  failurePicture?: string;
}

export const NOTHING: Result = { proved: false, sentences: [], reservations: [], notShown: [], shots: [] };

export function environment(why: string, details = ""): Result {
  const summary = `The UI check could not run (class: environment): ${oneLine(why, 500)}.`;
  return { ...NOTHING, refusal: { summary, details, repairable: false } };
}

function refusal(summary: string, details: string): Result {
  return { ...NOTHING, refusal: { summary, details, repairable: true } };
}

/** An obstacle is the change's only if the base is free of it. */
export function obstructed(obstacle: Obstacle, atBase: Obstacle | undefined): Result {
  const { why, output } = obstacle;
  if (!atBase) return refusal(`With the change, ${oneLine(why, 500)}. That does not happen on the base.`, output);
  return environment(atBase.why === why ? `${why}, on the base too` : `${why}, and on the base ${atBase.why}`, output);
}

export function refuted(proof: ClaimResult, picture: string | undefined): Result {
  const what =
    proof.failure?.kind === "timeout" ? "this action, which works on the base, timed out" : "this assertion failed";
  const details = [
    `The loop ran the app in a browser, and ${what} on ${oneLine(proof.path ?? "", 200)}:`,
    proof.failure?.message,
    picture && `Its screenshot of that moment: ${picture}`,
    proof.outline && `What the page held:\n${proof.outline}`,
  ];
  return refusal(`The running app does not bear out ${quoted(proof)}.`, details.filter(Boolean).join("\n\n"));
}

export function throwing(errors: readonly PageError[]): Result {
  const lines = errors.map(({ path, message }) => `${oneLine(path, 200)}: ${message}`);
  return refusal(
    `The page has an uncaught error that the base does not: ${oneLine(lines[0] ?? "", 300)}`,
    lines.join("\n"),
  );
}

/** A new spec must not be the way past a claim that failed. */
export function dropped({ refuted: claims = [] }: Spec, proofs: readonly ClaimResult[]): string[] {
  return claims
    .filter((claim) => !proofs.some((proof) => proof.claim === claim))
    .map((claim) => `${quoted({ claim })} failed in an earlier UI check, and the last one no longer tries it.`);
}

export function noSurface(spec: Spec, uiFiles: readonly string[]): Result {
  const doubt = `The checker found no UI surface, but the change touches ${listed(uiFiles)}. Nothing there was looked at.`;
  return {
    ...NOTHING,
    reservations: [...(uiFiles.length > 0 ? [doubt] : []), ...dropped(spec, [])],
    notShown: [`No UI surface, says ${spec.by}: verified by tests only.`, ...spec.notShown],
  };
}
