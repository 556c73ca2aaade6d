import { expect, test } from '@jest/globals';
import { newProject } from '../repository.fixture';
import { deleteOriginBranches } from './delete';
import { matchesAny } from './long-lived';

test('a glob matches whole names, and `*` stops at a slash', () => {
  const names = ['develop', 'dev/topic', 'release/1/x', 'my-release/1', 'v(1)'];

  expect(names.filter((name) => matchesAny(['dev*', 'release/**', 'v(1)'], name))).toEqual([
    'develop',
    'release/1/x',
    'v(1)',
  ]);
});

test.each(['squashed', 'merged'])(
  'a %s branch stays if a release was tagged on it or pull requests were merged into it',
  async (how) => {
    const { origin, remote, base, branch } = await newProject({ a: 'a' });
    const merge = (message, ...parents) =>
      remote.git('commit-tree', `${base}^{tree}`, '-m', message, ...parents.flatMap((id) => ['-p', id]));
    const released = await branch({ released: '1' });
    const onMain = await merge('Merge pull request #1 from team/old', base, await branch({ old: '1' }));
    await remote.git('tag', 'v1', released);
    await remote.git('tag', 'v2', onMain);
    const tips = {
      '1.x': await branch({ released: '2' }, released),
      next: await merge('Merge pull request #2 from team/topic', onMain, await branch({ topic: '1' })),
      'caught-up': await merge("Merge branch 'main' into caught-up", await branch({ own: '1' }), onMain),
      plain: await branch({ plain: '1' }, onMain),
    };
    const branches = Object.entries(tips).map(([name, commit]) => ({ name, commit }));
    for (const { name, commit } of branches) await remote.git('branch', name, commit);
    await remote.commit('main', [onMain, ...(how === 'merged' ? Object.values(tips) : [])], {});
    await origin.fetch();

    await deleteOriginBranches(origin, branches, ['main']);

    expect(Object.keys(tips).filter((name) => origin.tips().has(name))).toEqual(['1.x', 'next']);
  },
);
