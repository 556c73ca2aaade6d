import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readdir, rename, rm, symlink, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { withFolderIn } from './scratch';

let root: string, here: string, there: string, data: string;
beforeEach(async () => {
  root = await mkdtemp(join(tmpdir(), 'scratch-'));
  [here, there, data] = [join(root, 'here'), join(root, 'there'), join(root, 'data')];
  for (const folder of [here, there, data]) await mkdir(folder);
});
afterEach(() => rm(root, { recursive: true }));

const nextBackup = () => withFolderIn(here, data, () => Promise.resolve());

test("a running backup's folder stays, and goes with its link when it ends", async () => {
  await withFolderIn(here, data, async (folder) => {
    await utimes(folder, 0, 0);
    await nextBackup();
    expect([await readdir(here), await readdir(data)]).toEqual([[basename(folder)], [basename(folder)]]);
  });

  expect([await readdir(here), await readdir(data)]).toEqual([[], []]);
});

test("a dead process's folders go at once, wherever they are", async () => {
  const child = spawn('true');
  await once(child, 'exit');
  const name = await withFolderIn(here, data, async (folder) => {
    const dead = basename(folder).replace(`-${process.pid}-`, `-${child.pid}-`);
    await writeFile(join(folder, 'secret-key'), 'key');
    await rename(folder, join(there, dead));
    return dead;
  });
  await symlink(join(there, name), join(data, name));
  await mkdir(join(data, name.replace(/\w{6}$/, 'second')));

  await nextBackup();

  expect([await readdir(there), await readdir(data)]).toEqual([[], []]);
});

test('a folder whose process cannot be seen goes once nothing writes to it, and no other folder goes', async () => {
  const [old, written, mine] = [
    '.steward-backup-Ab12Cd',
    '.steward-backup-far-1-away-Ab12Cd',
    '.steward-backup-my-notes',
  ];
  for (const name of [old, written, mine]) await mkdir(join(here, name));
  await writeFile(join(here, written, 'draft'), '');
  for (const name of [old, written, mine]) await utimes(join(here, name), 0, 0);

  await nextBackup();

  expect((await readdir(here)).sort()).toEqual([written, mine]);
});
