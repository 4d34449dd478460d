// What every output of `foldloop verify` is made from.

import type { CommitRange } from "../../../diff/change.ts";
import { placesIn } from "../../../diff/places.ts";
import { describePin, type Measurement, type Verdict, verdictOf } from "../../../ladder/verdict.ts";
import { oneLine } from "../../../system/text.ts";

export interface VerifiedChange extends Measurement, CommitRange {
  /** The files that the change touches. */
  paths: string[];
  /** Where to show what is at a place of the verified commit, if that is in another commit. */
  shownAt?(place: Place): Place;
}

export interface Place {
  path: string;
  line: number;
  endLine: number;
}

/** This is `verify --json`, so its field names are public. */
export interface Summary {
  verdict: Verdict | "failed";
  kept?: true;
  sentences: string[];
}

export function summaryOf({ refusal, sentences, reservations, proved, kept }: Measurement): Summary {
  const verdict = refusal ? "failed" : verdictOf(proved, reservations);
  return {
    verdict,
    ...(verdict === "unproved" && kept && { kept }),
    sentences: [
      ...sentences,
      ...reservations.map((reservation) => `Reservation: ${reservation}`),
      ...(refusal && !sentences.includes(refusal.summary) ? [refusal.summary] : []),
    ],
  };
}

export interface Annotation {
  rule: "failed" | "reservation" | "unpinned" | "unproved";
  text: string;
  /** Undefined: it is about the whole change. */
  place?: Place;
}

/** What a reader of the diff should look at. */
export function annotationsOf(change: VerifiedChange): Annotation[] {
  const { refusal, reservations, pins = [], paths, sentences, shownAt = (place: Place): Place => place } = change;
  const placed = (rule: Annotation["rule"], text: string): Annotation[] => {
    const places = placesIn(text, paths).map(({ path, line = 1 }) => shownAt({ path, line, endLine: line }));
    return places.length > 0 ? places.map((place) => ({ rule, text, place })) : [{ rule, text }];
  };
  const unpinned = pins
    .filter(({ isPinned }) => !isPinned)
    .map((pin): Annotation => {
      const [line = 1] = pin.lines.map((number) => Math.max(number, 1));
      const endLine = pin.lines.findLast((number, index) => number === line + index) ?? line;
      return { rule: "unpinned", text: oneLine(describePin(pin)), place: shownAt({ path: pin.file, line, endLine }) };
    });
  const whyUnproved = sentences.filter((sentence) => sentence.startsWith("Not proved: "));
  return [
    ...(refusal ? placed("failed", refusal.summary).slice(0, 1) : []),
    ...unpinned,
    ...reservations.flatMap((text) => placed("reservation", text)),
    ...whyUnproved.map((text): Annotation => ({ rule: "unproved", text })),
  ];
}
