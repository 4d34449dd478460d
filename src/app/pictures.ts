import { decode } from "fast-png";

/** Fewer than one short word has. */
const LEAST_MARKED_PIXELS = 40;

/** One colour from edge to edge, but for a speck. What cannot be decoded shows nothing either. */
export function isBlank(png: Buffer): boolean {
  try {
    const { data, channels } = decode(png);
    // Counted as changes along each row, so that a speck in the first corner is not taken for the background.
    let changes = 0;
    for (let at = channels; at < data.length && changes < LEAST_MARKED_PIXELS; at += channels) {
      let differs = false;
      for (let channel = at; channel < at + channels; channel++) differs ||= data[channel] !== data[channel - channels];
      if (differs) changes += 1;
    }
    return changes < LEAST_MARKED_PIXELS;
  } catch {
    return true;
  }
}
