import path from "node:path";
import { readStored, writeJson } from "../system/files.ts";
import { clip, hash } from "../system/text.ts";
import { withMemoryLock } from "./note-file.ts";

/** Something that went wrong, from which the improver may draw a rule. */
export interface Incident {
  id: string;
  task: string;
  kind: "strike" | "rejection" | "defect";
  text: string;
  at: number;
}

interface Incidents {
  version: 1;
  open: Incident[];
  /** Hashes of the ids of settled incidents, so that a step which is repeated after a crash does not reopen one. */
  settled: string[];
}

const MAX_TEXT = 4000;

function incidentsFile(stateDir: string): string {
  return path.join(stateDir, "incidents.json");
}

function load(stateDir: string): Incidents {
  return readStored<Incidents>(incidentsFile(stateDir), 1) ?? { version: 1, open: [], settled: [] };
}

export function recordIncident(stateDir: string, { id, task, kind, text }: Omit<Incident, "at">): void {
  withMemoryLock(stateDir, () => {
    const stored = load(stateDir);
    if (stored.settled.includes(hash(id)) || stored.open.some((known) => known.id === id)) return;
    stored.open.push({ id, task, kind, text: clip(text, MAX_TEXT), at: Date.now() });
    writeJson(incidentsFile(stateDir), stored);
  });
}

/** Oldest first. */
export function openIncidents(stateDir: string): Incident[] {
  return load(stateDir).open;
}

export function settleIncidents(stateDir: string, ids: readonly string[]): void {
  if (ids.length === 0) return;
  withMemoryLock(stateDir, () => {
    const stored = load(stateDir);
    const open = stored.open.filter(({ id }) => !ids.includes(id));
    const settled = [...new Set([...stored.settled, ...ids.map((id) => hash(id))])];
    writeJson(incidentsFile(stateDir), { ...stored, open, settled });
  });
}
