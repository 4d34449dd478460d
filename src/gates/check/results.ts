// The words for each way in which a UI check can end. No effects.

import type { Obstacle } from "../../app/jobs.ts";
import type { ClaimResult, PageError } from "../../app/report.ts";
import type { GateResult, Shot } from "../../board/run.ts";
import { listed } from "../../diff/change.ts";
import { oneLine } from "../../system/text.ts";
import { quoted } from "./audit.ts";
import type { Spec } from "./spec.ts";

export interface CheckResult extends Omit<GateResult, "key"> {
  /** The spec passes with the change, and fails on the base. */
  proved: boolean;
  sentences: string[];
  reservations: string[];
  notShown: string[];
  shots: Shot[];
  /** The evidence file that shows the page on which a claim failed. */
  failurePicture?: string;
}

const NOTHING: CheckResult = { proved: false, sentences: [], reservations: [], notShown: [], shots: [] };

export function environment(why: string, details = ""): CheckResult {
  const summary = `The UI check could not run (class: environment): ${oneLine(why, 500)}.`;
  return { ...NOTHING, refusal: { summary, details, repairable: false } };
}

function refusal(summary: string, details: string): CheckResult {
  return { ...NOTHING, refusal: { summary, details, repairable: true } };
}

/** The change is blamed for an obstacle only if the base does not have it. */
export function obstructed(obstacle: Obstacle, atBase: Obstacle | undefined): CheckResult {
  const { why, output } = obstacle;
  if (!atBase) return refusal(`With the change, ${oneLine(why, 500)}. That does not happen on the base.`, output);
  return environment(atBase.why === why ? `${why}, on the base too` : `${why}, and on the base ${atBase.why}`, output);
}

export function refuted(proof: ClaimResult, picture: string | undefined): CheckResult {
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

export function throwing(errors: readonly PageError[]): CheckResult {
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

const UI_FILE =
  /\.(html?|css|s[ac]ss|less|styl|[jt]sx|vue|svelte|astro|erb|haml|slim|hbs|ejs|pug|njk|jinja2?|twig|liquid|blade\.php|heex|cshtml|razor|gohtml|templ)$/i;
const UI_SCRIPT = /(^|\/)(public|static|components|pages|views)\/.*\.[cm]?[jt]s$/i;
/** At the top of the project or of a workspace's package. Deeper down, `docs` may be a page of the app. */
const NOT_SERVED = /^((packages|apps)\/[^/]+\/)?(docs?|examples?|coverage)\/|\.stories\.\w+$/i;

/** Those of the changed files that plainly make up what a user sees. Tests are left out by the caller. */
export function uiFiles(paths: readonly string[]): string[] {
  return paths.filter((path) => (UI_FILE.test(path) || UI_SCRIPT.test(path)) && !NOT_SERVED.test(path));
}

export function noSurface(spec: Spec, changed: readonly string[]): CheckResult {
  const visible = uiFiles(changed);
  const doubt = `The checker found no UI surface, but the change touches ${listed(visible)}. Nothing there was looked at.`;
  return {
    ...NOTHING,
    reservations: [...(visible.length > 0 ? [doubt] : []), ...dropped(spec, [])],
    notShown: [
      `The checker (${spec.by}) found nothing to show in the UI, so this is verified by tests only.`,
      ...spec.notShown,
    ],
  };
}
