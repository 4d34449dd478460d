import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { boardPlace } from "../board/board.ts";
import { openDocument } from "../board/document.ts";
import { outline, sectionText } from "../board/sections.ts";
import { makeCommit } from "../system/commits.ts";
import { createNew, remove } from "../system/files.ts";
import { git } from "../system/git.ts";
import { swapBranch } from "../system/refs.ts";
import { shellWord } from "../system/text.ts";
import { EXIT, type ExitCode, Trouble } from "../system/trouble.ts";
import { look, standingOf } from "../tick/view.ts";
import { SAMPLE, TASKS } from "./demo/sample.ts";
import { drive } from "./drive.ts";
import { paint, say } from "./print.ts";
import { openProject, type Project } from "./project.ts";
import { render } from "./show.ts";

async function makeSample(home: string): Promise<Project> {
  const root = path.join(home, "shop");
  const agent = fileURLToPath(new URL("demo-agent.js", import.meta.url));
  const settings = {
    base: "main",
    verify: [{ name: "test", run: `${shellWord(process.execPath)} --test`, tests: true }],
    agents: {
      "scripted-agent": { kind: "command", run: [process.execPath, agent, process.stderr.isTTY ? "400" : "0"] },
    },
    roles: { default: "scripted-agent" },
  };
  for (const [file, text] of Object.entries({ ...SAMPLE, "foldloop.yaml": stringify(settings) }))
    createNew(path.join(root, file), text);
  for (const [priority, [id, text]] of Object.entries(TASKS).entries()) {
    createNew(path.join(root, "todos", "1-outstanding", `${id}.md`), `---\npriority: ${priority}\n---\n${text}\n`);
  }
  await git(root, ["init", "-q", "-b", "main"]);
  await git(root, ["add", "--force", "--", "foldloop.yaml", ...Object.keys(SAMPLE)]);
  const opened = await openProject(root);
  const repository = { ...opened.repository, cacheDir: path.join(home, "cache") };
  const commit = await makeCommit(repository, {
    tree: await git(root, ["write-tree"]),
    parents: [],
    message: "Open the shop",
  });
  await swapBranch(repository, "main", undefined, commit);
  return { ...opened, repository };
}

/** Says what happened, from the board as the engine left it. */
async function explain({ repository, settings }: Project): Promise<void> {
  const view = await look(repository, boardPlace(repository, settings));
  const [shipping, discounts, tax] = Object.keys(TASKS).map((id) => view.tasks.find((task) => task.id === id));
  const claim = tax?.record?.progress?.strikes[0]?.work?.summary;
  const isProved = shipping && standingOf(view, shipping).ruling?.verdict === "proved";
  if (!isProved || discounts?.record?.blocked?.cause !== "questions" || tax?.record?.blocked?.cause !== "gate") {
    throw new Trouble("The demo did not come to its usual end.", "The lines above say where it stopped.");
  }
  const receipt = sectionText(outline(openDocument(shipping.content.text).body), "Receipt").replace(
    /\n\nWhat to type next.*/s,
    "",
  );
  say(`\n${paint("green", "1. A proved task.")} free-shipping came back as a branch, with this receipt:\n`);
  say(render(receipt).replace(/^(?=.)/gm, "   "));
  say(`\n${paint("yellow", "2. A question.")} discount-codes stopped before any code was written:`);
  say(`   ${discounts.content.items[0]?.question}`);
  say(`\n${paint("red", "3. A false claim, caught.")} The writer of tax-rounding said "${claim}"`);
  say(
    "   It mended one test and broke another. The count of failures is the same, but foldloop compares them by name.",
  );
}

export default async function demo({ keep = false }: { keep?: boolean }): Promise<ExitCode> {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "foldloop-demo-")));
  try {
    say(`${paint("bold", "foldloop demo")}: three one-line tasks, in a sample project where one test already fails.`);
    say("The engine, git and the tests are real. The agent is scripted: no model is called, and nothing is spent.\n");
    const project = await makeSample(home);
    await drive(project, { until: "idle" });
    await explain(project);
    say(`\nIn your own repository:\n  foldloop init\n  foldloop add "what you want done"\n  foldloop run`);
    say(
      keep
        ? `\nThe sample is kept, and the commands above work in it:\n  cd ${shellWord(project.repository.root)}`
        : "\n`foldloop demo --keep` leaves the sample to look around in.",
    );
    return EXIT.fine;
  } finally {
    remove(keep ? path.join(home, "cache") : home);
  }
}
