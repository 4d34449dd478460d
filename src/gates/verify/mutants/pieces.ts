// Cuts a line into the pieces that another layout would give a line each, so that layout does not decide the mutants.
import type { SyntaxNode } from "../../../system/syntax.ts";
import type { Language } from "./languages/language.ts";

/** A statement or a branch. `if (a) return b` is two pieces, and the second is inside the first. */
export interface Piece {
  start: number;
  end: number;
  inner: Piece[];
}

const HOLDS_STATEMENTS =
  /^(program|module|source_file|statement_list|else_clause|match_block|switch_(body|block|rule|block_statement_group))$/;
const BRANCH = /^(?!ternary|conditional|arrow|lambda|closure)\w+\.(consequence|alternative|body)$|^match_arm\.value$/;

/** `place` is the type of the node's parent and its field there. */
export function beginsPiece({ blocks }: Language, place: string): boolean {
  const parent = place.slice(0, place.indexOf("."));
  return blocks.test(parent) || HOLDS_STATEMENTS.test(parent) || BRANCH.test(place);
}

export function pieceIn(outer: Piece, { startIndex: start, endIndex: end }: SyntaxNode): Piece {
  const piece = { start, end, inner: [] };
  outer.inner.push(piece);
  return piece;
}

/** What the piece has between two offsets of the file, without the pieces inside it. */
export function ownText({ start, end, inner }: Piece, text: string, [from, to]: readonly [number, number]): string {
  const starts = [start, ...inner.map((one) => one.end)];
  return starts
    .map((one, index) => text.slice(Math.max(one, from), Math.min(inner[index]?.start ?? end, to)))
    .join("")
    .trim();
}
