import { existsSync } from 'node:fs';
import { copyFile, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { editPackedRefs, readPackedRefs } from '@steward/git';
import { listFiles, setAside, UNFINISHED, unlessGone } from './files';

export interface BrokenRefs {
  /** Loose refs, or `packed-refs`, that cannot be read. */
  files: string[];
  /** Refs that have a log, and are gone. Git removes the log first when it deletes a ref. */
  vanished: string[];
}

const latin1 = (name: string) => Buffer.from(name).toString('latin1');
/** The origin's refs come back with the next fetch. Older mirrors may have logs of them that are out of date. */
const ownLog = /^logs\/(refs\/(?:steward|heads\/agent)\/.*)(?<!\.lock)$/;

/** Reads the files themselves, since git passes over a broken ref or refuses to list any. */
export async function findBrokenRefs(directory: string): Promise<BrokenRefs> {
  // In this order, a ref that is being made or packed meanwhile is not missed.
  const logged = (await listFiles(directory, 'logs')).flatMap((name) => ownLog.exec(name)?.[1] ?? []);
  const loose = await listFiles(directory, 'refs');
  const files: string[] = [];
  for (const ref of loose.filter((name) => !name.endsWith('.lock'))) {
    const content = await unlessGone(readFile(join(directory, ref), 'latin1'), undefined);
    if (content !== undefined && !/^(?!0{40})[0-9a-f]{40}\n?$/.test(content)) files.push(ref);
  }
  const packed = await readPackedRefs(directory);
  if (packed.broken) files.push('packed-refs');

  const listed = new Set(loose);
  const vanished = logged.filter(
    (ref) =>
      !listed.has(ref) &&
      !packed.refs.has(latin1(ref)) &&
      ![`${ref}.lock`, ref].some((name) => existsSync(join(directory, name))) &&
      existsSync(join(directory, 'logs', ref)),
  );
  return { files, vanished };
}

/** Gives each of these refs the value that its log ends with. One with no log is gone, unless it is packed too. */
export async function repairRefs(directory: string, { files, vanished }: BrokenRefs): Promise<void> {
  if (files.length + vanished.length === 0) return;
  const restored = new Map<string, string>();
  for (const ref of [...files, ...vanished].filter((name) => ownLog.test(`logs/${name}`))) {
    const log = await unlessGone(readFile(join(directory, 'logs', ref), 'latin1'), '');
    const id = log.match(/(?<=^[0-9a-f]{40} )[0-9a-f]{40}(?= )/gm)?.at(-1);
    if (id) restored.set(latin1(ref), id);
    else await setAside(directory, `logs/${ref}`);
  }
  if (files.includes('packed-refs'))
    await copyFile(join(directory, 'packed-refs'), join(directory, UNFINISHED, 'packed-refs'));
  await editPackedRefs(directory, (refs) => {
    for (const [ref, id] of restored) refs.set(ref, id);
  });
  for (const ref of files.filter((name) => name !== 'packed-refs')) await setAside(directory, ref);
}
