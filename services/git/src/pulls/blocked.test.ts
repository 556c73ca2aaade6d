import { expect, test } from '@jest/globals';
import { newProject } from '../repository.fixture';
import { waitForBlocker } from './blocked';
import { pullWatches } from './watch';

test('a blocked commit is known after a force-push of either side, and unchanged reviews are read once', async () => {
  const { branch, base, origin, remote } = await newProject({ a: 'old' });
  const blocked = await branch({ a: 'new' });
  const moved = await remote.commit('main', [base], { other: 'other' });
  const [copy, mended] = [await branch({ a: 'new' }, moved), await branch({ a: 'better' }, moved)];
  const update = await branch({ other: 'other' }, blocked, moved);
  await origin.fetch();
  let reads = 0;

  function sceneWith(commit: string, fields = {}) {
    const watch = pullWatches()({});
    const pull = { state: 'open', target: 'main', updatedAt: 0, isFork: false };
    watch.open.note({ ...pull, number: 1, url: '#1', branch: 'lower', head: mended, ...fields });
    const reviews = () => (reads++, [{ author: 'ann', verdict: 'changes_requested', commit }]);
    return { origin, watch, forge: { reviews }, pulls: { mayBeBlocked: (numbers) => numbers } };
  }
  const waits = async (scene, commit: string, pull?: object) =>
    (await waitForBlocker(scene, { target: 'main', commits: [commit], pull })) !== undefined;
  const upper = { number: 2, branch: 'upper', heads: [] };

  expect({
    itself: await waits(sceneWith(blocked), blocked, upper),
    withNoPullRequest: await waits(sceneWith(blocked), blocked),
    rebased: await waits(sceneWith(blocked), copy, upper),
    reviewedAfterAnUpdate: await waits(sceneWith(update), blocked, upper),
    inAStack: await waits(sceneWith(blocked, { target: 'lowest' }), blocked, upper),
  }).toEqual({
    itself: true,
    withNoPullRequest: true,
    rebased: true,
    reviewedAfterAnUpdate: true,
    inAStack: true,
  });
  expect({
    mended: await waits(sceneWith(blocked), mended, upper),
    backported: await waits(sceneWith(blocked, { target: 'release' }), copy, upper),
    offeredTwice: await waits(sceneWith(blocked, { target: 'release', branch: 'upper' }), blocked, upper),
    gone: await waits(sceneWith('1'.repeat(40)), mended, upper),
  }).toEqual({ mended: false, backported: false, offeredTwice: false, gone: false });

  const scene = sceneWith(blocked);
  reads = 0;
  for (const _ of [1, 2, 3]) await waits(scene, mended, upper);
  expect(reads).toBe(1);
});
