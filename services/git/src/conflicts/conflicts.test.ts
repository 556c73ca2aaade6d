import { describe, expect, test } from '@jest/globals';
import { chainBuilder } from '../chain/chain';
import { changeOf, newProject, squash } from '../repository.fixture';
import { conflictForecaster } from './forecast';
import { planLockfiles, storeLockfiles } from './lockfiles';
import { forkIfSettled } from './review';

const lines = (edits = {}) =>
  Array.from({ length: 20 }, (_, at) => `${edits[at] ?? `line ${at}`}\n`).join('');
const manifest = (dependencies, test = 'node --test') =>
  `${JSON.stringify({ scripts: { test }, dependencies }, undefined, 2)}\n`;
const sums = (...names: string[]) => names.map((name) => `${name} v1.0.0 h1:${name}=\n`).join('');

describe('a chain', () => {
  test.each(['squash', 'merge', 'rebase'] as const)('merges manifests by key (%s)', async (strategy) => {
    const path = 'äpp/package.json';
    const { branch, chain, inMirror, base } = await newProject({ [path]: manifest({}), text: 'old' });
    const changes = [
      await branch({ [path]: manifest({ b: '1' }), text: 'new' }),
      await branch({ more: 'x' }, await branch({ [path]: manifest({ a: '1' }) })),
      await branch({ [path]: manifest({ a: '2' }) }),
      await branch({ [path]: manifest({ c: '1' }), text: 'other' }),
    ];

    const links = await chain(base, changes, { ...squash, strategy });

    expect(links.map(({ conflictFiles }) => conflictFiles)).toEqual([[], [], [path], ['text']]);
    expect(`${await inMirror.git('show', `${links[1].commit}:${path}`)}\n`).toBe(
      manifest({ a: '1', b: '1' }),
    );
  });

  test('guards what it merged by key, and leaves alone a manifest with its own merge driver', async () => {
    const start = { 'package.json': manifest({}), 'own/package.json': manifest({}) };
    const { branch, chain, base } = await newProject({ ...start, '.gitattributes': 'own/* merge=custom\n' });
    const changes = [
      await branch({ 'package.json': manifest({ a: '1' }), 'own/package.json': manifest({ a: '1' }) }),
      await branch({ 'package.json': manifest({ b: '1' }, 'true') }),
      await branch({ 'own/package.json': manifest({ b: '1' }) }),
    ];

    expect(
      await chain(base, changes, { ...squash, gate: { commands: ['npm test'], runsWorkflows: false } }),
    ).toMatchObject([
      { outcome: 'built' },
      { outcome: 'built', approvalReasons: [{ code: 'script_changed' }] },
      { outcome: 'conflict' },
    ]);
  });

  test('names only the files that conflict with the target, and spares a reviewer those that it settles', async () => {
    const { remote, origin, mirror, branch, chain, base } = await newProject({ 'go.sum': '', text: 'old' });
    const tip = await remote.commit('main', [base], { 'go.sum': sums('a'), other: 'target' });
    const [ahead, locks] = [
      await branch({ text: 'ahead' }),
      await branch({ text: 'mine', 'go.sum': sums('b') }),
    ];
    const more = await branch({ other: 'mine' }, locks);

    expect((await chain(tip, [ahead, locks]))[1]).toMatchObject({
      onTarget: true,
      conflictFiles: ['go.sum'],
    });
    const target = await origin.resolve('main');
    expect(await Promise.all([ahead, locks, more].map((it) => forkIfSettled(mirror, target, it)))).toEqual([
      undefined,
      base,
      undefined,
    ]);
  });

  test('uses a regenerated lockfile once it has passed the check, wherever the target has moved', async () => {
    const { remote, origin, mirror, branch, inMirror, base } = await newProject({
      'go.sum': sums('z'),
      '.gitattributes': 'go.sum binary\n',
    });
    const commit = await branch({ 'go.sum': sums('b', 'z') });
    const tip = await remote.commit('main', [base], { 'go.sum': sums('a', 'z') });
    const later = await remote.commit('main', [tip], { other: 'x' });
    await origin.fetch();
    const build = chainBuilder(mirror);
    const link = async () => (await build(squash, later, [changeOf(commit)]))[0];
    const store = (...names) =>
      storeLockfiles(mirror, { base: tip, commit }, { 'go.sum': Buffer.from(sums(...names)) });

    const { seeded } = await planLockfiles(mirror, { base: tip, commit });
    expect(`${await inMirror.git('show', `${seeded}:go.sum`)}\n`).toBe(sums('a', 'b', 'z'));
    expect(await store('a', 'b', 'evil', 'z')).toEqual({
      problem: expect.stringContaining('go.sum: evil v1.0.0'),
    });
    expect(await link()).toMatchObject({ outcome: 'conflict', conflictFiles: ['go.sum'] });

    expect(await store('a', 'b', 'z')).toEqual({ merged: expect.any(String) });
    expect(`${await inMirror.git('show', `${(await link()).commit}:go.sum`)}\n`).toBe(sums('a', 'b', 'z'));
  });
});

test('a forecast names real conflicts between pieces of work, and no others', async () => {
  const start = {
    text: lines(),
    moved: lines({ 9: 'm' }),
    'package.json': manifest({}),
    'go.sum': '',
    old: lines(),
  };
  const { remote, origin, mirror, branch, inMirror, base } = await newProject(start);
  const tip = await remote.commit('main', [base], { old: lines({ 0: 'target' }) });
  const top = await branch({ text: lines({ 0: 'top' }) });
  const works = {
    top,
    rival: await branch({ text: lines({ 0: 'rival' }) }, tip),
    bottom: await branch({ text: lines({ 19: 'bottom' }) }),
    stacked: await branch({ more: 'x' }, top),
    addsA: await branch({ 'package.json': manifest({ a: '1' }), 'go.sum': sums('a') }),
    addsB: await branch({ 'package.json': manifest({ b: '1' }), 'go.sum': sums('b') }),
    addsOtherB: await branch({ 'package.json': manifest({ b: '2' }) }),
    behind: await branch({ old: lines({ 0: 'behind' }) }),
    ahead: await branch({ old: lines({ 0: 'target', 19: 'ahead' }) }, tip),
    renames: await branch({ moved: null, 'new näme': lines({ 9: 'renamed' }) }),
    edits: await branch({ moved: lines({ 9: 'edited' }) }),
    lost: '1'.repeat(40),
  };
  await origin.fetch();
  const forecast = conflictForecaster(mirror);
  async function conflicts(commits: Record<string, string>) {
    const asked = Object.entries(commits).map(([taskId, commit]) => ({ taskId, commit, earlier: [] }));
    return (await forecast(await origin.resolve('main'), asked)).flatMap(({ taskId, conflicts: found }) =>
      found.map((other) => `${taskId} ${other.taskId} ${other.files.join()}`),
    );
  }
  const objects = await inMirror.git('count-objects', '-v');

  expect(await conflicts(works)).toEqual([
    ...['top rival text', 'rival top text'],
    ...['addsB addsOtherB package.json', 'addsOtherB addsB package.json'],
    ...['renames edits new näme', 'edits renames new näme'],
  ]);
  expect(await inMirror.git('count-objects', '-v')).toBe(objects);

  const mended = await branch({ text: lines({ 9: 'rival' }) }, works.rival);
  await origin.fetch();
  expect(await conflicts({ top, rival: mended })).toEqual([]);
});
