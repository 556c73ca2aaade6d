import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { describe, expect, test } from '@jest/globals';
import { present } from '@steward/api';
import type { Change } from '@steward/api/internal/git/v1/mirror';
import { LARGEST_CHECKED } from '@steward/secret-scan';
import { chainBuilder, type ChainSettings } from '../chain/chain';
import { receive } from '../lfs/objects';
import { land } from '../origin/land';
import { changeOf, newProject, squash, type Files } from '../repository.fixture';
import { diff } from '../change/diff';
import { scannersOf } from './scanner';

const tokenOf = (seed: string) => `ghp_${createHash('sha1').update(seed).digest('hex').slice(0, 36)}`;
const [token, another] = [tokenOf('a'), tokenOf('b')];

async function setUp(files: Files = { a: 'a\n' }, options?: { bare: boolean }) {
  const project = await newProject(files, options);
  const { mirror, origin, base, inMirror } = project;
  const secrets = { stored: '', published: [] as string[] };
  origin.scanner = scannersOf(mirror, () =>
    Promise.resolve({
      digest: secrets.stored,
      key: 'key',
      published: secrets.published,
      read: () => [{ kind: 'secret', name: 'DEPLOY', content: Buffer.from(secrets.stored) }],
    }),
  );
  await origin.fetch();
  const builder = chainBuilder(mirror, origin.scanner);
  let commits = 0;
  return {
    ...project,
    secrets,
    /** As a worker's commit, it is only in the mirror. */
    commit: (parents: string[], edits: Files, message?: string, author?: string) =>
      inMirror.commit(`work-${++commits}`, parents, edits, author, message),
    build: (changes: (string | Change)[], strategy: ChainSettings['strategy'] = 'squash', on = base) => {
      const all = changes.map((change) => (typeof change === 'string' ? changeOf(change) : change));
      return builder({ ...squash, strategy }, on, all);
    },
    historyOf: (commit: string) => inMirror.git('log', '-p', '-m', '--text', commit),
  };
}

describe.each(['squash', 'merge', 'rebase'] as const)('with the strategy %s', (strategy) => {
  test('a change with a secret is refused without its value, and the others are built', async () => {
    const { base, commit, build, inMirror } = await setUp();
    const leak = await commit([base], { 'src/b': `b\n${token}\n`, [`${another}.txt`]: '' });
    const bad = await commit([leak], { c: 'c' });

    const links = await build(
      [await commit([base], { x: 'x' }), bad, await commit([base], { y: 'y' })],
      strategy,
    );

    expect(links.map(({ outcome }) => outcome)).toEqual(['built', 'conflict', 'built']);
    expect(links[1]).toMatchObject({
      onTarget: true,
      refusal: [`the name of ***.txt`, 'src/b:2']
        .map((place) => `${place}, commit ${leak.slice(0, 12)}: a GitHub token`)
        .join('\n'),
    });
    expect(await inMirror.files(present(links[2]).commit)).toEqual(['a', 'x', 'y']);
  });

  test('a secret that a later commit takes out is in no commit, nor in those of a change on top', async () => {
    const { base, commit, build, historyOf, inMirror } = await setUp();
    const leak = await commit([base], { a: `a\n${token}\n`, key: another, b: 'b' }, 'Add b\n', 'Ann');
    const moved = await commit([leak], { key: null, moved: another, c: 'c' }, 'Add c\n', 'Bob');
    const fix = await commit([moved], { a: 'a\nfixed\n', moved: null }, 'Tidy\n', 'Cat');
    const stacked = await commit([moved], { d: 'd' }, 'Add d\n');

    const [first, second] = await build([fix, stacked], strategy);

    expect(await inMirror.git('rev-parse', `${fix}^{tree}`)).toBe(first?.tree);
    expect(await inMirror.files(present(second).commit)).toEqual(['a', 'b', 'c', 'd']);
    expect(await historyOf(present(second).commit)).not.toContain('ghp_');
    const log = await inMirror.git(
      'log',
      '--no-merges',
      '--format=%an: %s',
      `${base}..${present(first).commit}`,
    );
    expect(log).toBe(strategy === 'squash' ? 'Ann: Add b' : 'Cat: Tidy\nBob: Add c\nAnn: Add b');
  });

  test('a secret in a message is refused, and masked in a fix', async () => {
    const { base, commit, build, historyOf } = await setUp();
    const leak = await commit([base], { b: 'b' }, `Add b\n\nTried with ${token}.\n`);
    const tip = await commit([leak], { c: 'c' });

    expect((await build([tip], strategy))[0]?.refusal).toBe(
      `the message or the author, commit ${leak.slice(0, 12)}: a GitHub token`,
    );
    const [link] = await build([{ ...changeOf(tip), isFix: true }], strategy);
    expect(await historyOf(present(link).commit)).toContain('Tried with ***.');
  });
});

test('what a merge itself, a link or another history brings in counts', async () => {
  const { base, commit, build, historyOf } = await setUp();
  const [left, right] = [await commit([base], { b: 'b' }), await commit([base], { c: 'c' })];
  const merge = await commit([left, right], { c: 'c', link: ['120000', token] });
  const root = await commit([], { key: another });
  const joined = await commit([left, await commit([root], { key: null, d: 'd' })], { d: 'd' });

  const [refused, cleaned] = await build([merge, joined], 'merge');

  expect(refused?.refusal).toBe(`link:1, commit ${merge.slice(0, 12)}: a GitHub token`);
  expect(cleaned?.outcome).toBe('built');
  expect(await historyOf(present(cleaned).commit)).not.toContain(another);
});

test('what the target or a lasting branch has already is no hit, wherever it goes', async () => {
  const { base, commit, build, secrets, inMirror } = await setUp({
    fixture: `${token}\n`,
    '.env.example': 'DEPLOY=local-only-value\n',
  });
  secrets.stored = 'local-only-value';
  const release = await commit([base], { old: another });
  secrets.published = [release];
  const moved = await commit([base], { fixture: null, 'test/fixture': `${token}\nmore\n` });
  const copied = await commit([base], { compose: `deploy: local-only-value\n${another}` });

  const links = await build([moved, copied, release], 'merge');

  expect(links.map(({ outcome }) => outcome)).toEqual(['built', 'built', 'built']);
  expect(await inMirror.git('rev-parse', `${present(links[2]).commit}^2`)).toBe(release);
});

test('an approval covers exactly its hits, in the chain and at the push', async () => {
  const { base, commit, build, origin } = await setUp();
  const first = await commit([base], { b: token });
  const approvedSecrets = present((await build([first]))[0]).secrets;
  const more = await commit([first], { b: `${token}\n${another}` });

  expect((await build([{ ...changeOf(more), approvedSecrets }]))[0]?.refusal).toMatch(/^b:2, [^\n]*$/);
  const { commit: tip, tree } = present((await build([{ ...changeOf(first), approvedSecrets }]))[0]);
  const move = { target: 'main', base, tip, tree };
  expect((await land(origin, move)).outcome).toBe('target_moved');
  expect((await land(origin, { ...move, approvedSecrets })).outcome).toBe('landed');
});

test('many hits hide no other, and an approval covers no file that was not listed', async () => {
  const { base, commit, build, secrets } = await setUp();
  secrets.stored = 'correct horse battery';
  const fakes = Array.from({ length: 60 }, (_, index) => tokenOf(String(index)));
  const crowded = await commit([base], { fakes: fakes.join('\n'), real: secrets.stored });
  const spread = await commit([base], Object.fromEntries(fakes.map((fake, index) => [`f${index}`, fake])));

  const [first, second] = await build([crowded, spread]);

  expect(first?.refusal).toMatch(/^real:1, .*the secret DEPLOY$/m);
  expect([first?.secrets.length, second?.secrets.length]).toEqual([61, 50]);
});

test('a diff shows no secret', async () => {
  const { base, commit, origin, secrets } = await setUp();
  secrets.stored = 'correct horse battery';
  const change = await commit([base], { b: `one = ${token}\ntwo = ${secrets.stored}\n` });

  const sides = { from: base, to: change, conflicts: [] };
  const { value } = await diff(await origin.scanner(), sides, {
    renames: true,
    paths: [],
    maxPatchBytes: 1000,
  }).next();

  expect(value.patch).toContain('+one = ***\n+two = ***\n');
});

test.each([true, false])(
  'a secret that is stored after the build stops the landing (bare: %s)',
  async (bare) => {
    const { base, commit, build, origin, remote, secrets } = await setUp({ a: 'a' }, { bare });
    const change = await commit([base], { b: 'correct horse battery' });
    const { commit: tip, tree } = present((await build([change]))[0]);
    secrets.stored = 'correct horse battery';

    expect((await land(origin, { target: 'main', base, tip, tree })).outcome).toBe('target_moved');

    await expect(remote.git('cat-file', '-e', tip)).rejects.toThrow();
    expect((await build([change]))[0]?.refusal).toMatch(/^b:1, .*the secret DEPLOY$/);
  },
);

test('a file that is too large to check is refused with that reason', async () => {
  const { base, commit, build } = await setUp();
  const change = await commit([base], { huge: 'a'.repeat(LARGEST_CHECKED + 1) });

  expect((await build([change]))[0]?.refusal).toMatch(/^huge, .*over 100 MiB, which is too much to check$/);
});

test('a Git LFS object is checked, also one that arrives after the build', async () => {
  const { base, commit, build, origin, mirror } = await setUp();
  const content = Buffer.from(`\0${token}`);
  const pointer = { oid: createHash('sha256').update(content).digest('hex'), size: content.length };
  const change = await commit([base], {
    big: `version https://git-lfs.github.com/spec/v1\noid sha256:${pointer.oid}\nsize ${pointer.size}\n`,
  });
  const { commit: tip, tree } = present((await build([change]))[0]);
  await receive(mirror, pointer, Readable.from([content]));

  expect((await land(origin, { target: 'main', base, tip, tree })).outcome).toBe('target_moved');
  expect((await build([change]))[0]?.refusal).toMatch(/^big:1, .*a GitHub token$/);
});
