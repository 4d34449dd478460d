// Loaded into the CLI with --require. It dies by SIGKILL just before, and just after, each kind of step is recorded.
const fs = require("node:fs");

const seenFile = process.env.KILLED_AT;
const rename = fs.renameSync;

function stepIn(file) {
  const batch = fs.existsSync(file) && JSON.parse(fs.readFileSync(file, "utf8")).ship?.batch;
  const targets = batch?.release?.targets ?? [];
  const state = batch?.phase === "deploying" ? targets[0]?.state : targets.some((one) => one.rolledBack) && "done";
  return batch ? [batch.phase, state].filter(Boolean).join(":") : "none";
}

function dieOnce(moment) {
  if (fs.existsSync(seenFile) && fs.readFileSync(seenFile, "utf8").split("\n").includes(moment)) return;
  fs.appendFileSync(seenFile, `${moment}\n`);
  process.kill(process.pid, "SIGKILL");
}

if (process.argv[1]?.endsWith("foldloop.cjs")) {
  fs.renameSync = (from, to) => {
    const [old, next] = to.endsWith("checkpoint.json") ? [stepIn(to), stepIn(from)] : [];
    if (old !== next) dieOnce(`leaving ${old}`);
    rename(from, to);
    if (old !== next) dieOnce(`entering ${next}`);
  };
}
