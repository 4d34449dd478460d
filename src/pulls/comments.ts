// Which comments need reading, on a pull request or on an issue.

import type { FileEdit, TaskRecord } from "../board/record.ts";
import type { Comment } from "../forge/forge.ts";
import { hash } from "../system/text.ts";

const PHRASES = [
  "lgtm|sgtm|ack|ok(ay)?|yes|yep|done|noted|agreed?|approved?|ship ?it|merging|merged|cheers",
  "(many )?thanks?( you)?( a lot| so much| all)?( for (this|that|the fix|fixing this))?|thx|ty",
  "(this |it |all )?(looks?|sounds?|seems?) (good|great|fine)( to me)?|works for me|makes sense|all good",
  "(very )?(nice|great|good|cool|neat|perfect|awesome|excellent|lovely)( one| work| job| catch| fix| stuff)?|well done",
];
const ONLY_PHRASES = new RegExp(`^((${PHRASES.join("|")}) )*$`);
const APPROVING_EMOJI =
  /\+1|[👍👌👏🙌🙏🎉🚀✅✔❤💯🔥🚢😀😃😄😊🙂🥳⭐✨]|:(\+1|thumbsup|tada|rocket|shipit|heart|clap|pray|ok_hand|100|white_check_mark):/gu;
const LONGEST = 200;

/** Whether a comment is plainly no more than a thumbs-up. Whatever is in doubt is not one. */
export function isAck(body: string): boolean {
  if (body.length > LONGEST) return false;
  const words = body
    .toLowerCase()
    .replace(APPROVING_EMOJI, " ")
    .replace(/@[\w-]+|\p{Emoji_Modifier}|\uFE0F|[:;]-?\)|[.,!*_]/gu, " ")
    .split(/\s+/)
    .filter(Boolean);
  return ONLY_PHRASES.test(words.map((word) => `${word} `).join(""));
}

/** An edit keeps the id, and reviews have no time of edit, so the text is part of the key. */
export function seenAs({ id, body }: Comment): string {
  return `${id}@${hash(body.replace(/\s+/g, " ").trim()).slice(0, 8)}`;
}

export function markSeen(record: TaskRecord, comment: Comment): FileEdit {
  record.seen = [...(record.seen ?? []).filter((seen) => !seen.startsWith(`${comment.id}@`)), seenAs(comment)];
  record.remarks = record.remarks?.filter(({ id }) => id !== comment.id);
  return { seen: record.seen };
}
