// What a sound run with the change shows, compared with the same spec on the base.

import type { ClaimResult, PageError, SpecFailure, SpecReport } from "../../app/report.ts";
import { oneLine, plural } from "../../system/text.ts";
import { quoted } from "./audit.ts";

interface Comparison {
  /** Uncaught errors that the base does not have. They refuse the change. */
  newErrors: PageError[];
  proved: boolean;
  sentences: string[];
  reservations: string[];
  notShown: string[];
  /** For each claim, the base's side of it, where that has a picture of the app. */
  befores: (ClaimResult | undefined)[];
}

/** Ports, line numbers, ids and bundle hashes differ between two runs of the same code. */
function identity({ message }: PageError): string {
  return message.replace(/https?:\/\/\S+/g, "URL").replace(/\b(?=[a-f-]*\d)[\da-f-]{6,}\b|\d+/gi, "0");
}

/** A fragment names a place on the same page, unless the app routes by it. */
const pageOf = ({ path }: PageError): string => path.replace(/#(?!!?\/).*/, "");

const isSame = (one: PageError, other: PageError): boolean =>
  identity(one) === identity(other) && pageOf(one) === pageOf(other);

const mayBeNew = ({ path, message }: PageError, why = ""): string =>
  `${oneLine(path, 200)} has an uncaught error, which may be new${why}: ${oneLine(message, 200)}`;

/** Sorts the change's errors into the base's own, the new ones, and those that cannot be told. */
function sortErrors(
  errors: PageError[],
  base: SpecReport,
): { oldErrors: number; newErrors: PageError[]; doubts: string[] } {
  const newErrors: PageError[] = [];
  const doubts = new Set<string>();
  const old = new Set<string>();
  for (const error of errors) {
    if (base.pageErrors.some((known) => isSame(known, error))) old.add(identity(error));
    // This is no refusal, since a path may hold an id that differs between two runs.
    else if (base.pageErrors.some((known) => identity(known) === identity(error)))
      doubts.add(mayBeNew(error, " (the base has it only on another page)"));
    else if (error.after && !base.actions?.some(({ id }) => id === error.after))
      doubts.add(mayBeNew(error, " (on the base the spec did not reach the step that threw)"));
    else if (!newErrors.some((known) => isSame(known, error))) newErrors.push(error);
  }
  return { oldErrors: old.size, newErrors, doubts: [...doubts] };
}

/** A spec that merely crashes on the base has not seen the old behaviour. */
const isTelling = (failure: SpecFailure | undefined): boolean => failure !== undefined && failure.kind !== "error";

/** `base` is a report, or why there is none. */
export function compare(change: SpecReport, base: SpecReport | string): Comparison {
  const { proofs, pageErrors } = change;
  const passed = `UI check: ${plural(proofs.length, "claim")} hold with the change`;
  const unknown = (why: string, befores: Comparison["befores"] = []): Comparison => ({
    newErrors: [],
    proved: false,
    sentences: [`${passed}.`],
    reservations: [
      `The UI check could not be compared with the base, so it may show nothing new: ${oneLine(why, 300)}`,
      ...new Set(pageErrors.map((error) => mayBeNew(error))),
    ],
    notShown: [],
    befores,
  });
  if (typeof base === "string") return unknown(base);
  if (base.ending !== "finished") return unknown(`the spec did not finish there: ${base.said}`);
  if (base.breach) return unknown(`there, ${base.breach}`);

  // Claims are paired by position, since a claim may quote what the page shows.
  const sides = proofs.map((_, index) => base.proofs[index]);
  const befores = sides.map((side) => (side?.png && side.path !== undefined ? side : undefined));
  const { oldErrors, newErrors, doubts } = sortErrors(pageErrors, base);
  const failing = sides.filter((side) => isTelling(side?.failure)).length;
  const proved = failing > 0 || (isTelling(base.thrown) && sides.includes(undefined));
  const crash = base.thrown ?? sides.find((side) => side?.failure)?.failure;
  if (!proved && (crash || sides.includes(undefined))) {
    const why = crash ? `the spec threw there: ${crash.message}` : "the spec made fewer claims there";
    const { reservations, ...rest } = unknown(why, befores);
    return { ...rest, reservations: [...reservations.slice(0, 1), ...doubts], newErrors };
  }

  const notShown = proofs.flatMap((proof, index) => {
    const side = sides[index];
    if (!side) return `The spec did not get as far as ${quoted(proof)} on the base, so that has no "before".`;
    if (!side.failure) return proved ? `${quoted(proof)} holds on the base too.` : [];
    return side.png === proof.png ? `${quoted(proof)} looks the same on the base; only its assertion differs.` : [];
  });
  const onBase =
    failing > 0 ? `${failing} of them ${failing === 1 ? "fails" : "fail"}` : `the spec ${proved ? "fails" : "passes"}`;
  return {
    newErrors,
    proved,
    sentences: [
      `${passed}, and ${onBase} on the base.`,
      ...(oldErrors > 0 ? [`UI check: ${plural(oldErrors, "uncaught page error")}, which the base has too.`] : []),
    ],
    reservations: proved
      ? doubts
      : ["The UI check passes on the base too, so it shows nothing about this change.", ...doubts],
    notShown,
    befores,
  };
}
