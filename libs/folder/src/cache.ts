import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from './attempt';

const KEPT_MS = 30 * 24 * 3600_000;

export interface CacheOptions {
  folder: string;
  /** Must change whenever this program does. */
  version: string;
}

export interface Cache<Entry> {
  entries: Map<string, Entry>;
  save(): void;
}

/** A map that outlasts the scan if there is a folder for it. One that cannot be read or written only costs time. */
export function openCache<Entry>(folder: string | undefined, name: string): Cache<Entry> {
  if (folder === undefined) return { entries: new Map(), save: () => undefined };
  const file = join(folder, `${createHash('sha256').update(name).digest('hex').slice(0, 32)}.json`);
  const stored = attempt(() => new Map(JSON.parse(readFileSync(file, 'utf8')) as [string, Entry][]));
  const entries = stored ?? new Map<string, Entry>();
  const save = () => {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (!stored) removeOld(folder);
    writeFileSync(`${file}.${process.pid}`, JSON.stringify([...entries]));
    renameSync(`${file}.${process.pid}`, file);
  };
  return { entries, save: () => attempt(save) };
}

function removeOld(folder: string): void {
  for (const path of readdirSync(folder).map((name) => join(folder, name)))
    if (/\/[\da-f]{32}\.json[.\d]*$/.test(path) && statSync(path).mtimeMs < Date.now() - KEPT_MS)
      rmSync(path);
}
