import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { UnavailableError } from '@steward/api';
import { findBrokenFiles, git } from '@steward/git';
import { bareAt, initBare, type Bare } from './bare';
import { findBrokenRefs, repairRefs, type BrokenRefs } from './broken-refs';
import { DAMAGED, listFiles, setAside, UNFINISHED, unlessGone } from './files';
import { isComplete, readLosses, settleLosses } from './losses';
import { salvagePacks, setObjectsAside } from './salvage';

/** Fetches all that the origin has into an empty repository, as packs. */
export type Download = (into: Bare) => Promise<void>;

/** `refs` reads a few small files, and `objects` the whole mirror. `losses` also looks again for what was lost before. */
export type Depth = 'refs' | 'objects' | 'losses';

export interface Damage {
  /** The names of what is broken or missing. */
  findings: string[];
  layout: string[];
  refs: BrokenRefs;
  objects: string[];
}

export async function examine(bare: Bare, depth: Depth): Promise<Damage> {
  const { directory } = bare;
  const [layout, refs] = await Promise.all([findBrokenLayout(directory), findBrokenRefs(directory)]);
  const findings = [...layout, ...refs.files, ...refs.vanished];
  if (existsSync(join(directory, UNFINISHED))) findings.push('an unfinished repair');
  if (depth === 'refs' && findings.length === 0) return { findings, layout, refs, objects: [] };

  const objects = await unlessGone(findBrokenFiles(join(directory, 'objects')), []);
  findings.push(...objects.map((name) => `objects/${name}`));
  if (findings.length === 0) {
    const known = await readLosses(bare);
    if ((depth === 'losses' && known.length > 0) || !(await isComplete(bare, known)))
      findings.push('missing objects');
  }
  return { findings, layout, refs, objects };
}

async function findBrokenLayout(directory: string): Promise<string[]> {
  const read = (name: string) => unlessGone(readFile(join(directory, name), 'utf8'), '');
  // Git is asked only about a configuration that somebody has edited.
  const isAsWritten = /^\[core\]\n(?=[^]*\tbare = true\n)(\t[a-z]+ = (true|false|0)\n)*$/.test(
    await read('config'),
  );
  const isBare = ['config', '--file', resolve(directory, 'config'), '--bool', 'core.bare'];
  const isSound = {
    HEAD: /^ref: refs\/heads\/[^\0\n]+\n$/.test(await read('HEAD')),
    config: isAsWritten || (await git('/', isBare, { isolated: true, accept: [1, 128] })).stdout === 'true\n',
    objects: existsSync(join(directory, 'objects')),
    refs: existsSync(join(directory, 'refs')),
  };
  return Object.entries(isSound).flatMap(([name, sound]) => (sound ? [] : [name]));
}

/** Mends the mirror in place, since it holds work that the origin does not. Safe to repeat from any point. */
export async function repair(bare: Bare, damage: Damage, download: Download | undefined): Promise<void> {
  const { directory } = bare;
  await mkdir(join(directory, UNFINISHED), { recursive: true, mode: 0o700 });
  for (const name of damage.layout) await setAside(directory, name);
  await initBare(directory);
  await repairRefs(directory, damage.refs);
  await setObjectsAside(bare, damage.objects);

  // The origin goes first, so that only what it lacks has to be picked out of a broken pack.
  let failure: UnavailableError | undefined;
  if (download && ((await readLosses(bare)).length > 0 || !(await isComplete(bare)))) {
    await refill(bare, download).catch((error: unknown) => {
      if (!(error instanceof UnavailableError)) throw error;
      failure = error;
    });
  }
  await salvagePacks(bare);
  if (failure && !(await isComplete(bare, await readLosses(bare)))) {
    throw new UnavailableError(
      `the mirror ${directory} is damaged (${damage.findings.slice(0, 5).join(', ')}), and will be mended from the origin, but ${failure.message}`,
      { reason: failure.reason },
    );
  }
  await settleLosses(bare);

  const unfinished = join(directory, UNFINISHED);
  if ((await listFiles(directory, UNFINISHED)).length === 0) await rm(unfinished, { recursive: true });
  else await rename(unfinished, join(directory, DAMAGED, new Date().toISOString().replaceAll(':', '')));
}

/** A fetch into the mirror itself would be sent nothing, since its refs claim that it has everything. */
async function refill({ directory }: Bare, download: Download): Promise<void> {
  const copy = join(directory, 'scratch', 'origin.git');
  try {
    await initBare(copy);
    await download(bareAt(copy));
    const files = await listFiles(copy, 'objects/pack');
    // Git takes a pack to be there once its index is.
    for (const ending of ['.pack', '.idx'])
      for (const file of files.filter((name) => name.endsWith(ending)))
        await rename(join(copy, file), join(directory, 'objects/pack', basename(file)));
  } finally {
    await rm(copy, { recursive: true, force: true });
  }
}
