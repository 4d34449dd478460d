import type { Connection } from "../forge/connect.ts";
import type { ForgeSettings } from "../settings/schema.ts";
import { connectionOf } from "../stages/base.ts";
import type { Engine } from "../stages/engine.ts";

/** What every step that talks to the forge works with. */
export interface Team extends Connection {
  engine: Engine;
  settings: ForgeSettings;
}

export function teamOf(engine: Engine): Team | undefined {
  const settings = engine.settings.forge;
  return settings && { engine, settings, ...connectionOf(engine.repository, settings) };
}

/** Whether someone's words may cause work: they can write to the repository, or are a bot that the settings name. */
export async function trusts({ forge, settings }: Team, login: string | undefined): Promise<boolean> {
  if (!login) return false;
  // GitHub shows an app as `name`, and its login is `name[bot]`.
  const spellings = (bot: string): string[] => [bot.toLowerCase(), `${bot.toLowerCase()}[bot]`];
  return settings.bots.flatMap(spellings).includes(login.toLowerCase()) || forge.mayWrite(login);
}

/** Starts every comment that the loop posts. With a personal token, its author is the person. */
export const OWN_COMMENT = "<!-- foldloop";
