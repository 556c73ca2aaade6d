import { createReadStream, existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { durable, type Bare } from './bare';
import { passing } from './bisect';
import { listFiles, setAside, UNFINISHED } from './files';

const LONG = { timeoutMs: 3600_000 };

/** Takes broken files out of `objects`. A sound pack whose index is broken gets a new one. */
export async function setObjectsAside(bare: Bare, broken: string[]): Promise<void> {
  const { directory } = bare;
  const packs = broken.flatMap((name) => /^(.*\.)pack$/.exec(name)?.[1] ?? []);
  const ofPacks = packs.flatMap((stem) => ['idx', 'rev', 'bitmap'].map((ending) => stem + ending));
  for (const name of new Set([...ofPacks, ...broken])) await setAside(directory, `objects/${name}`);
  for (const index of broken.filter((name) => name.endsWith('.idx'))) {
    const pack = `objects/${index.replace(/idx$/, 'pack')}`;
    if (existsSync(join(directory, pack))) await bare.git(['index-pack', pack], LONG);
  }
  // It would go on answering for commits that are lost. The next `git gc` writes it again.
  for (const name of ['commit-graph', 'commit-graphs'])
    await rm(join(directory, 'objects/info', name), { recursive: true, force: true });
}

/** Copies back whatever can still be read in the packs that were set aside. */
export async function salvagePacks(bare: Bare): Promise<void> {
  const files = await listFiles(bare.directory, `${UNFINISHED}/objects/pack`);
  for (const pack of files.filter((name) => name.endsWith('.pack'))) {
    await readFromStart(bare, join(bare.directory, pack));
    const index = pack.replace(/pack$/, 'idx');
    if (files.includes(index)) await readByIndex(bare, join(bare.directory, index));
  }
}

/** This needs no index, and works on a pack that was cut short. It stops at the first broken object. */
async function readFromStart(bare: Bare, pack: string): Promise<void> {
  const child = bare.start(['unpack-objects', '-q', '-r'], { config: durable });
  child.stdout.resume();
  child.stderr.resume();
  await Promise.all([
    new Promise((resolve, reject) => child.on('close', resolve).on('error', reject)),
    pipeline(createReadStream(pack), child.stdin).catch(() => undefined),
  ]);
}

/** This reaches the objects behind a broken one. */
async function readByIndex(bare: Bare, index: string): Promise<void> {
  const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: join(UNFINISHED, 'objects') };
  const select = async (ids: string[], pattern: RegExp, options = {}) => {
    const input = ids.map((id) => `${id}\n`).join('');
    const { stdout } = await bare.git(['cat-file', '--batch-check=%(objectname)'], {
      input,
      accept: [128],
      ...options,
    });
    return stdout.match(pattern) ?? [];
  };
  const listing = await bare.git(['show-index'], { input: await readFile(index), accept: [128] });
  const lacking = await select(listing.stdout.match(/[0-9a-f]{40}/g) ?? [], /^\w+(?= missing$)/gm);
  await passing(await select(lacking, /^\w+$/gm, { env }), async (ids) => {
    const args = ['pack-objects', '--quiet', '--no-reuse-object', 'objects/pack/pack'];
    const input = ids.map((id) => `${id}\n`).join('');
    return (await bare.git(args, { input, env, accept: [128], ...LONG })).exitCode === 0;
  });
}
