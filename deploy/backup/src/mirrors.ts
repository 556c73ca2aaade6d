import { createReadStream, createWriteStream, existsSync, statSync } from 'node:fs';
import { copyFile, mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable, type Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { InvalidInputError } from '@steward/api';
import { git, GitError, startGit } from '@steward/git';
import { isOid, objectPath, storeObject, unpushedIn } from '@steward/lfs';

const options = { isolated: true, env: { GIT_DIR: '.' }, config: { 'core.fsync': 'all' } };
const mirrorOf = (dataDir: string, id: string) => join(dataDir, 'mirrors', `${id}.git`);

async function stream(directory: string, args: string[], input: Readable, output?: Writable): Promise<void> {
  const child = startGit(directory, args, options);
  const [exitCode, stderr] = await Promise.all([
    new Promise<number | null>((resolve, reject) => child.on('close', resolve).on('error', reject)),
    text(child.stderr),
    // If git stops reading, its exit code says why.
    pipeline(input, child.stdin).catch(() => undefined),
    output ? pipeline(child.stdout, output) : child.stdout.resume(),
  ]);
  if (exitCode !== 0) throw new GitError(args[0] ?? '', stderr.trim(), exitCode ?? undefined);
}

/** A bundle would leave out the candidates, which the records name and no ref does. */
export async function saveMirror(dataDir: string, id: string, folder: string): Promise<void> {
  const mirror = mirrorOf(dataDir, id);
  if (!existsSync(mirror))
    throw new InvalidInputError(
      `${mirror} is missing. Run this where the git service's STEWARD_DATA_DIR is.`,
    );
  const refs = await git(mirror, ['for-each-ref', '--format=%(refname) %(objectname)'], options);
  await writeFile(join(folder, `${id}.refs`), refs.bytes);
  if (existsSync(join(mirror, 'shallow')))
    await copyFile(join(mirror, 'shallow'), join(folder, `${id}.shallow`));
  const all = await git(mirror, ['cat-file', '--batch-all-objects', '--batch-check=%(objectname)'], options);
  const pack = createWriteStream(join(folder, `${id}.pack`));
  await stream(
    mirror,
    ['pack-objects', '--stdout', '--quiet', '--delta-base-offset'],
    Readable.from([all.bytes]),
    pack,
  );
  // After the commits, since their objects were stored before them.
  await saveLfsObjects(join(mirror, 'lfs'), join(folder, `${id}.lfs`));
}

/** Only those that the origin may lack. The rest are fetched from it again. */
async function saveLfsObjects(store: string, folder: string): Promise<void> {
  if (!existsSync(unpushedIn(store))) return;
  await mkdir(folder);
  for (const oid of await readdir(unpushedIn(store))) {
    // An upload that broke off leaves a mark and no object.
    if (existsSync(objectPath(store, oid))) await copyFile(objectPath(store, oid), join(folder, oid));
  }
}

async function restoreLfsObjects(folder: string, store: string): Promise<void> {
  if (!existsSync(folder)) return;
  await mkdir(unpushedIn(store), { recursive: true });
  for (const oid of (await readdir(folder)).filter(isOid)) {
    const file = join(folder, oid);
    if (!(await storeObject(store, { oid, size: statSync(file).size }, createReadStream(file))))
      throw new Error(`the Git LFS object ${oid} is damaged`);
    await writeFile(join(unpushedIn(store), oid), '');
  }
}

/** Git checks each object as it takes it in, and that each ref has one. */
export async function rebuildMirror(folder: string, id: string): Promise<void> {
  const [mirror, saved] = [join(folder, `${id}.git`), (kind: string) => join(folder, `${id}.${kind}`)];
  await mkdir(mirror, { mode: 0o700 });
  await git(mirror, ['init', '--bare', '--template=', '--object-format=sha1'], { isolated: true });
  try {
    if (existsSync(saved('shallow'))) await copyFile(saved('shallow'), join(mirror, 'shallow'));
    await stream(mirror, ['index-pack', '--stdin'], createReadStream(saved('pack')));
    const input = Buffer.from(
      (await readFile(saved('refs'), 'latin1')).replace(/^refs\//gm, 'create refs/'),
      'latin1',
    );
    await git(mirror, ['update-ref', '--stdin'], { ...options, input });
    await restoreLfsObjects(saved('lfs'), join(mirror, 'lfs'));
  } catch (error) {
    throw new InvalidInputError(
      `the mirror of ${id} cannot be rebuilt from the backup: ${(error as Error).message}`,
    );
  }
}

/** A mirror that is in the way is set aside, since it may hold later work. */
export async function installMirror(folder: string, id: string, dataDir: string): Promise<void> {
  const mirror = mirrorOf(dataDir, id);
  await mkdir(join(dataDir, 'mirrors'), { recursive: true, mode: 0o700 });
  if (existsSync(mirror)) await rename(mirror, `${mirror}.before-${Date.now()}`);
  await rename(join(folder, `${id}.git`), mirror);
}
