import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { GitError } from '@steward/git';
import { createLogger } from '@steward/service';
import { checkoutPool } from '../pool';
import { openClone } from './clone';
import { initSubmodules } from './contents';
import { mirrorAndClone, sh } from './repository.fixture';

test('overlapping fetches all arrive, even beside one for a commit that the mirror lacks', async () => {
  const { dir, mirror, clone, remote } = mirrorAndClone();
  const commits = sh(
    mirror,
    'for n in 1 2 3 4; do git commit -q --allow-empty -m $n; done; git rev-list HEAD',
  ).split('\n');

  const results = await Promise.allSettled(
    [...commits, '1'.repeat(40)].map((id) => clone.fetch(remote, [id])),
  );

  expect(results.map(({ status }) => status)).toEqual([...commits.map(() => 'fulfilled'), 'rejected']);
  expect(sh(dir, `git -C clone.git rev-list ${commits[0]}`).split('\n')).toEqual(commits);
});

const loose = (revision) => `objects/$(git rev-parse ${revision} | sed 's,..,&/,')`;

test.each([
  ['an empty loose object', `: > ${loose('refs/fetched/0:a')}`],
  ['a missing object', `rm ${loose('refs/fetched/0:a')}`],
  [
    'a pack that is cut short',
    'git repack -adq; for f in objects/pack/*.pack; do head -c 150 $f > cut; mv -f cut $f; done',
  ],
  ['an empty index', 'git repack -adq; for f in objects/pack/*.idx; do rm -f $f; : > $f; done'],
])(
  'a clone with %s is made again after a checkout fails, and the commit is not blamed',
  async (_, damage) => {
    const { dir, clone, remote, commit } = mirrorAndClone();
    const id = await commit({ a: 'a' });
    sh(join(dir, 'clone.git'), `chmod -R u+w objects; ${damage}`);
    const pool = checkoutPool(join(dir, 'gates'), clone.objects, createLogger('error'));
    const gate = () => pool.use(id, ({ path }) => Promise.resolve(sh(path, 'cat a')));

    await expect(gate()).rejects.toThrow(GitError);
    await clone.fetch(remote, [id]);

    expect(await gate()).toBe('a');
    await pool.trim(0);
  },
);

test.each([
  ['an empty ref', ': > refs/fetched/0'],
  ['an empty commit', `: > ${loose('refs/fetched/0')}`],
  ['broken packed refs', 'echo nonsense > packed-refs'],
  ['an empty HEAD', ': > HEAD'],
  ['a stale lock', ': > refs/fetched/1.lock'],
])('a fetch into a clone with %s succeeds', async (_, damage) => {
  const { dir, commit } = mirrorAndClone();
  await commit({ a: 'a' });
  sh(join(dir, 'clone.git'), `chmod -R u+w objects; ${damage}`);

  const id = await commit({ b: 'b' });

  expect(sh(dir, `git -C clone.git fsck --no-dangling; git -C clone.git show ${id}:a`)).toBe('a');
});

test('a clone that a crash has damaged is made again before its first use', async () => {
  const { dir, remote, commit } = mirrorAndClone();
  const id = await commit({ a: 'a' });
  sh(join(dir, 'clone.git'), `chmod -R u+w objects; : > ${loose('refs/fetched/0:a')}`);

  await openClone(join(dir, 'clone.git')).fetch(remote, [id]);

  expect(sh(dir, `git -C clone.git show ${id}:a`)).toBe('a');
});

test('tags that differ only in case both arrive where the file system ignores it', async () => {
  const { dir, mirror, clone, commit } = mirrorAndClone();
  // Elsewhere this is all that tells such a file system apart.
  sh(dir, 'mkdir -p clone.git/OBJECTS');
  const [first, second] = [await commit({ a: '1' }), await commit({ a: '2' })];
  const tags = `${first} refs/tags/V1\n${second} refs/tags/v1\n`;
  writeFileSync(join(mirror, '.git/packed-refs'), tags);

  await commit({ a: '3' });

  expect(await clone.tags()).toBe(tags);
  expect(sh(dir, 'find clone.git/refs -type f')).not.toContain('tags');
});

test("submodules are as they were committed, whatever the user's configuration", async () => {
  const { dir, mirror, clone, remote } = mirrorAndClone();
  sh(
    dir,
    `git clone -q mirror library; cd library; printf 'a\\n' > a; git add a; git -c user.name=T -c user.email=t@example.test commit -qm A
     cd ../mirror; git -c protocol.file.allow=always submodule -q add ../library; git commit -qm Library
     cd ..; mkdir hooks; printf '#!/bin/sh\\nexit 1\\n' > hooks/post-checkout; chmod +x hooks/post-checkout
     git config --file global core.hooksPath "$PWD/hooks"
     for pair in core.autocrlf=true safe.bareRepository=explicit clone.defaultRemoteName=upstream submodule.active=none protocol.allow=never
     do git config --file global \${pair%=*} \${pair#*=}; done`,
  );
  const id = sh(mirror, 'git rev-parse HEAD');
  await clone.fetch(remote, [id]);
  const pool = checkoutPool(join(dir, 'gates'), clone.objects, createLogger('error'));
  process.env.GIT_CONFIG_GLOBAL = join(dir, 'global');

  const seen = await pool
    .use(id, async (checkout) => [
      await initSubmodules(checkout, mirror, new AbortController().signal),
      sh(checkout.path, 'od -An -c library/a').trim(),
    ])
    .finally(() => delete process.env.GIT_CONFIG_GLOBAL);

  expect(seen).toEqual([undefined, 'a  \\n']);
  await pool.trim(0);
});
