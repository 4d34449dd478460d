import fs from "node:fs";

export const AUTH = "payments/auth";
export const AGREE = { signOff: true, messages: [] };
export const refuses = (message, to = "b") => ({
  answer: { signOff: false, messages: [{ to, type: "gap", ref: "IR/auth.md", message }] },
});
export const PLANS = { files: { "plan/plan.md": "D1: use tokens\n" }, answer: AGREE };
export const builds = (text) => ({ files: { "IR/auth.md": text }, answer: AGREE });

export const collab = (project, ...args) => project.foldloop("collab", ...args);
export const delivered = (project) => fs.readdirSync(project.path(`${AUTH}/deliverables`));
export const seats = (project) =>
  project
    .calls()
    .map(({ role }) => role.replace("collab-", "")[0])
    .join("");
export const standing = async (project) =>
  JSON.parse((await collab(project, "status", AUTH, "--json")).stdout).features[0];

/** A workspace whose planner is `a`, whose executor is `b` and whose validator is `c`. Each agrees unless the script says otherwise. */
export async function withWorkspace(project, script = {}, feature = "Design sign-in.\n") {
  const agents = Object.fromEntries(["a", "b", "c"].map((name) => [name, project.scriptedAgent]));
  const usual = {
    "collab-planner": PLANS,
    "collab-executor": [{ answer: AGREE }, builds("Tokens.\n")],
    "collab-validator": { answer: AGREE },
  };
  project.create({ settings: { agents, roles: { default: "a" } }, script: { ...usual, ...script } });
  const made = await collab(
    project,
    "init",
    "payments",
    "auth",
    "--planner",
    "a",
    "--executor",
    "b",
    "--validator",
    "c",
  );
  project.write({ [`${AUTH}/feature.md`]: feature });
  return made;
}
