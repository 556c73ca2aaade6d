import { expect, test } from '@jest/globals';
import { maintain } from '../mirror/maintenance';
import { writeRefs } from '../mirror/refs';
import { newProject } from '../repository.fixture';
import { deleteTaskBranches, syncTaskBranch, type BranchHolder } from './branches';
import { inspectWork, pinBranches } from './offers';

const name = 'agent/w/t-1-work';

async function withWork() {
  const project = await newProject({ a: 'a' });
  await project.origin.fetch();
  const first = await project.inMirror.commit('scratch', [project.base], { b: '1' });
  const second = await project.inMirror.commit('scratch', [first], { b: '2' });
  await writeRefs(project.mirror, [['refs/heads/scratch']]);
  return {
    ...project,
    first,
    second,
    sync: (task: BranchHolder) =>
      syncTaskBranch(project.mirror, () => Promise.resolve({ branch: name, ...task })),
    heads: async () =>
      (await project.inMirror.git('for-each-ref', '--format=%(refname:short)', 'refs/heads')).split('\n'),
  };
}

test("a task branch survives fetches, and takes its name from an origin's branch that is in its way", async () => {
  const { origin, remote, sync, heads, first } = await withWork();
  for (const branch of ['agent/w', 'agent/other']) await remote.git('branch', branch);
  await origin.fetch();
  await origin.show('main');

  await sync({ commit: first });
  await sync({ commit: first, branch: 'by-hand' });
  await remote.git('branch', 'later');
  await origin.fetch();
  await origin.show('main');

  expect(await heads()).toEqual(['agent/other', name, 'later', 'main']);
});

test('only the first call for a new branch goes by what it was told', async () => {
  const { mirror, inMirror, heads, first, second } = await withWork();
  const sync = (branch: string, task: BranchHolder) =>
    syncTaskBranch(mirror, () => Promise.resolve({ branch, ...task }), { branch, commit: first });

  await sync(name, { commit: second });
  expect(await inMirror.git('rev-parse', name)).toBe(first);
  await sync(name, { commit: second });
  expect(await inMirror.git('rev-parse', name)).toBe(second);

  await deleteTaskBranches(mirror, [{ name: 'agent/w/t-2-landed', commit: first }]);
  await sync('agent/w/t-2-landed', { commit: first, resolution: 'merged' });
  expect(await heads()).toEqual([name]);
});

test('new branches that come together are written together, and the fault of one spares the rest', async () => {
  const { origin, remote, mirror, inMirror, heads, first, second } = await withWork();
  await remote.git('branch', 'agent/w');
  await origin.fetch();
  await origin.show('main');
  const sync = (branch: string, commit: string) =>
    syncTaskBranch(mirror, () => Promise.resolve({ branch, commit }), { branch, commit });

  await Promise.all([sync(name, first), sync('agent/w/t-2-b', first), sync(name, second)]);
  const later = await Promise.allSettled([
    sync('agent/w/t-3-c', '1'.repeat(40)),
    sync('agent/w/t-4-d', first),
  ]);

  expect(later.map(({ status }) => status)).toEqual(['rejected', 'fulfilled']);
  expect(await heads()).toEqual([name, 'agent/w/t-2-b', 'agent/w/t-4-d', 'main']);
  expect(await inMirror.git('rev-parse', name)).toBe(second);
});

test('a late call neither takes a branch back from a fix nor brings back a landed one', async () => {
  const { mirror, sync, heads, first, second } = await withWork();
  await sync({ commit: second });

  await sync({ commit: first, mergeStatus: 'test_failed' });
  await deleteTaskBranches(mirror, [{ name, commit: first }]);
  expect(await heads()).toEqual([name]);

  await deleteTaskBranches(mirror, [{ name, commit: second }]);
  await sync({ commit: second, resolution: 'merged' });
  expect(await heads()).toEqual(['']);
});

test('pinned and pushed work outlives its branch, its ref and pruning', async () => {
  const { origin, remote, mirror, inMirror, branch, base, second } = await withWork();
  const commit = await branch({ c: 'c' });
  await writeRefs(mirror, [
    ['refs/steward/work/t-1/1', second],
    ['refs/steward/work/t-2/1', base],
  ]);

  expect(await pinBranches(origin, 'main', ['change-1', 'main'])).toMatchObject([
    { commit, subject: 'Work on change-1', commits: [commit] },
    { commit: base, subject: 'Work on main', commits: [] },
  ]);
  await remote.git('branch', '-D', 'change-1');
  await expect(pinBranches(origin, 'main', ['change-1'])).rejects.toThrow('no branch called "change-1"');
  await maintain(mirror, (taskId) => Promise.resolve(taskId === 't-1'));
  await inMirror.git('gc', '--prune=now');

  expect(await inMirror.git('for-each-ref', '--format=%(refname)', 'refs/steward/work')).toBe(
    'refs/steward/work/t-2/1',
  );
  const tip = await origin.resolve('main');
  const inspect = (taskId: string, fallbackCommit?: string) =>
    inspectWork(mirror, tip, { taskId, fence: 1, fallbackCommit });
  const together = [inspect('t-1', second), inspect('t-3'), inspect('t-3', commit), inspect('t-2', commit)];
  expect(await Promise.all(together)).toMatchObject([
    { commit: second, differs: true },
    undefined,
    { commit },
    { commit: base, differs: false },
  ]);
});
