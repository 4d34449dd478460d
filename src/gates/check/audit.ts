// Decides whether a run of a spec proves its claims and, if not, whether the app or the spec is at fault.

import { isBlank } from "../../app/pictures.ts";
import type { ClaimResult, SpecReport } from "../../app/report.ts";
import { oneLine, plural } from "../../system/text.ts";

export type Audit =
  | { is: "sound" }
  /** The app does not do what is claimed. */
  | { is: "refuted"; proof: ClaimResult }
  /** The checker must fix the spec. */
  | { is: "broken"; fault: string };

const FEWEST = 2;
const MOST = 4;
const LONGEST_CLAIM = 200;

export const quoted = ({ claim }: Pick<ClaimResult, "claim">): string => `"${oneLine(claim, LONGEST_CLAIM)}"`;

function isOneSentence(claim: string): boolean {
  const ownWords = claim.replace(/"[^"]*"|“[^”]*”|`[^`]*`/g, "");
  return /\p{L}/u.test(claim) && claim.length <= LONGEST_CLAIM && !/\n|\p{Ll}{3}[.!?]\s+\p{Lu}/u.test(ownWords.trim());
}

function faultIn(proof: ClaimResult, earlier: ClaimResult[]): string | undefined {
  const claim = quoted(proof);
  if (!isOneSentence(proof.claim))
    return `the claim ${claim} is not one sentence of at most ${LONGEST_CLAIM} characters`;
  if (earlier.some((other) => quoted(other) === claim)) return `it makes the claim ${claim} twice`;
  if (proof.assertions === 0)
    return `${claim} has no assertion on the page, such as \`await expect(locator).toHaveText(…)\``;
  if (proof.path === undefined) return `${claim} ends on a page that is not the app's`;
  if (!proof.png || isBlank(Buffer.from(proof.png, "base64"))) return `the picture for ${claim} is blank`;
  const twin = earlier.find(({ png }) => png === proof.png);
  return twin && `${quoted(twin)} and ${claim} have the same picture, which is one proof and not two`;
}

/** A claim that ended on an action which timed out. Only the base can say whose fault that is. */
export function stuckProof({ ending, breach, proofs }: SpecReport): ClaimResult | undefined {
  const failed = ending === "finished" && !breach ? proofs.find(({ failure }) => failure) : undefined;
  return failed?.failure?.action !== undefined && failed.path !== undefined ? failed : undefined;
}

/** `base` is given where there is a `stuckProof`: an action that succeeds there is one that the change broke. */
export function auditWithBase(change: SpecReport, base: SpecReport | undefined): Audit {
  const proof = stuckProof(change);
  const works = base?.actions?.some(({ id, isDone }) => isDone && id === proof?.failure?.action);
  return proof && works && !base?.breach ? { is: "refuted", proof } : audit(change);
}

export function audit({ ending, said, breach, thrown, proofs }: SpecReport): Audit {
  const broken = (fault: string): Audit => ({ is: "broken", fault });
  if (ending !== "finished") return broken(`it did not finish: ${said}`);
  if (breach) return broken(breach);
  const failed = proofs.find(({ failure }) => failure);
  if (failed?.failure) {
    const { kind, message } = failed.failure;
    if (kind !== "assertion")
      return broken(`${quoted(failed)} threw, and not from an assertion on the page: ${message}`);
    if (failed.path === undefined)
      return broken(`${quoted(failed)} failed on a page that is not the app's: ${message}`);
    return { is: "refuted", proof: failed };
  }
  if (thrown) return broken(`it threw outside \`prove\`: ${thrown.message}`);
  if (proofs.length < FEWEST || proofs.length > MOST) {
    const count = proofs.length > MOST ? `more than ${MOST} claims` : plural(proofs.length, "claim");
    return broken(`it proves ${count}, and must prove ${FEWEST} to ${MOST}`);
  }
  const fault = proofs.map((proof, index) => faultIn(proof, proofs.slice(0, index))).find(Boolean);
  return fault ? broken(fault) : { is: "sound" };
}
