import fs from "node:fs";

/** Writes executable shell scripts, each under its path. */
export function scripts(project, files) {
  for (const [file, text] of Object.entries(files)) {
    project.write({ [file]: `#!/bin/sh\n${text}\n` });
    fs.chmodSync(project.path(file), 0o755);
  }
}

/** A hook's line that refuses a change which adds this word. */
export const refusing = (word) =>
  `if git diff --cached | grep -q '^+.*${word}'; then echo "scanner: no ${word}"; exit 1; fi`;

/** A hook's line that adds to the list that `seen` gives. */
export const noting = (project, words) => `echo "${words}" >> ${project.path("../seen")}`;
export const seen = (project) => project.lines("../seen");

/** All that a delivery must leave as it was. */
export const checkoutOf = (project) =>
  ["rev-parse HEAD", "status -s", "diff", "diff --cached", "stash list", "config -l"].map((command) =>
    project.git(...command.split(" ")),
  );
