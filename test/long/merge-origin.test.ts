import { chmod, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { until, useCluster, waitFor } from '../harness';
import { useTemporal } from '../harness/temporal';

const stack = useCluster();
const workflows = useTemporal(stack);
const holdOf = (project, kind) =>
  until(`the queue holds for ${kind}`, async () =>
    (await project.steward.getQueue()).holds.find((hold) => hold.kind === kind),
  );

test('two squashes from one old base land as the tested tree, which holds both', async () => {
  const project = await stack.project({ files: { 'x.txt': '1\n2\n3\n4\n5\n6\n7\n' } });
  const branches = [
    await project.pushBranch({ 'x.txt': 'one\n2\n3\n4\n5\n6\n7\n' }),
    await project.pushBranch({ 'x.txt': '1\n2\n3\n4\n5\n6\nseven\n' }),
  ];

  for (const branch of branches)
    await project.waitFor((await project.steward.submitBranches([branch]))[0], { resolution: 'merged' });

  expect(await project.read('x.txt')).toBe('one\n2\n3\n4\n5\n6\nseven');
  expect(await project.untestedTips()).toEqual([]);
});

test('a commit that the origin rejects is not merged, keeps its branch, and does not stop the rest', async () => {
  const project = await stack.project();
  await project.hook(
    'update',
    'if [ ! -e "$SCRATCH/allowed" ] && git cat-file -e "$3:large" 2>/dev/null; then echo "file too large"; exit 1; fi',
  );
  const [a, large, b] = await project.submitFiles(['a', 'large', 'b']);

  await project.waitFor(b, { resolution: 'merged' });
  const rejected = await project.waitFor(large, { mergeStatus: 'failed' });

  expect(rejected).toMatchObject({
    status: 'review',
    mergeCommit: undefined,
    mergeDetail: expect.stringContaining('file too large'),
  });
  expect(await project.mergeStatuses(a)).toEqual(['merged']);
  expect(await project.origin.git('rev-parse', 'refs/heads/large')).toBe(large.commit);
  expect(await project.fixesOf(large)).toEqual([]);

  await project.release('allowed');
  await project.steward.resumeQueue();
  await project.waitFor(large, { resolution: 'merged' });
  expect(await project.untestedTips()).toEqual([]);
});

test('while the origin cannot be reached the queue says so and keeps its history short, and then carries on', async () => {
  const project = await stack.project({ test: waitFor('gate') });
  // The runners' signals go to this workflow, whose history is cut sooner than theirs.
  const queue = await workflows().start('mergeQueue', {
    workflowId: `${stack.cluster}/merge/${project.id}/main`,
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    taskQueue: `steward-${stack.cluster}`,
    args: [{ projectId: project.id, target: 'main', idleMs: 600_000, historyLimit: 20 }],
  });
  const [task] = await project.submitFiles(['a']);
  await project.reached('gate');
  const comeBack = await project.takeOriginAway();
  await project.release('gate');

  expect((await holdOf(project, 'fault')).detail).toContain('origin');
  const { runId } = await queue.describe();
  await until('the workflow continues as new', async () => (await queue.describe()).runId !== runId);
  await comeBack();

  await project.waitFor(task, { resolution: 'merged' });
  await until('the hold is gone', async () => (await project.steward.getQueue()).holds.length === 0);
});

test('changes for a target that is deleted wait, and the queue comes to rest once they are cancelled', async () => {
  const project = await stack.project({ test: waitFor('gate') });
  await project.origin.git('branch', 'release', 'main');
  const [task] = await project.submitFiles(['a'], { target: 'release' });
  await project.reached('gate');
  await project.origin.git('branch', '--delete', 'release');
  await project.release('gate');

  expect((await holdOf(project, 'fault')).detail).toContain('no branch called "release"');
  await project.steward.cancelTask(task.id);

  await until('the hold is gone', async () => (await project.steward.getQueue()).holds.length === 0);
  expect(await project.origin.git('branch', '--list', 'release')).toBe('');
});

test('when someone pushes to the target during a gate, the change is rebuilt and tested again', async () => {
  const project = await stack.project({ test: waitFor('gate') });
  const [task] = await project.submitFiles(['a']);
  await project.reached('gate');

  await project.pushToTarget({ theirs: '' });
  await project.release('gate');

  await project.waitFor(task, { resolution: 'merged' });
  expect(await project.files()).toEqual(['README.md', 'a', 'theirs']);
  expect(await project.untestedTips()).toEqual([]);
});

test('when someone rewinds the target during a gate, what they removed stays removed', async () => {
  const project = await stack.project({ test: waitFor('gate') });
  const branch = await project.pushBranch({ a: '' });
  await project.pushToTarget({ mistake: '' });
  const [task] = await project.steward.submitBranches([branch]);
  await project.reached('gate');

  await project.origin.git('update-ref', 'refs/heads/main', 'main~1');
  await project.release('gate');

  await project.waitFor(task, { resolution: 'merged' });
  expect(await project.files()).toEqual(['README.md', 'a']);
  expect(await project.untestedTips()).toEqual([]);
});

test('a commit that reaches the branch after submission neither lands nor is deleted', async () => {
  const project = await stack.project({ test: waitFor('gate') });
  const [task] = await project.submitFiles(['a', 'b']);
  await project.reached('gate');

  await project.pushBranch({ late: '' }, { name: 'a', from: 'origin/a' });
  await project.release('gate');

  await project.waitFor(task, { resolution: 'merged' });
  await project.branchesBecome(['a', 'main']);
  expect(await project.files()).toEqual(['README.md', 'a', 'b']);
  expect(await project.files('a')).toContain('late');
});

test.each(['after it has landed', 'in the same batch'])(
  'a branch stacked on a squashed one lands its deletions, %s',
  async (when) => {
    const project = await stack.project();
    const lower = await project.pushBranch({ 'kept.txt': 'first\n', 'dropped.txt': 'x\n' });
    const upper = await project.pushBranch(
      { 'kept.txt': 'second\n', 'dropped.txt': null },
      { from: `origin/${lower}` },
    );

    for (const batch of when === 'in the same batch' ? [[lower, upper]] : [[lower], [upper]]) {
      await project.steward.submitBranches(batch);
      await project.settle();
    }

    expect(await project.files()).toEqual(['README.md', 'kept.txt']);
    expect(await project.read('kept.txt')).toBe('second');
  },
);

test('an empty change and a branch that has landed already close without a commit or a gate', async () => {
  const project = await stack.project({ deleteBranch: false });
  await project.submitFiles(['a']);
  await project.settle();
  const empty = await project.pushBranch({}, { message: 'Nothing' });

  const tasks = await project.steward.submitBranches(['a', empty]);
  await project.settle();

  expect(await project.mergeStatuses(...tasks)).toEqual(['merged', 'merged']);
  expect(await project.subjects()).toEqual(['Start', 'a']);
  expect(await project.steward.listGates()).toHaveLength(1);
});

test('binaries, renames, modes, submodules and merge commits land as they are', async () => {
  const library = await stack.project({ files: { 'lib.txt': 'library\n' } });
  const text = 'a line\n'.repeat(20);
  const project = await stack.project({
    files: { 'old.txt': text, 'run.sh': 'exit 0\n' },
    allowRead: [library.origin.dir],
    test: './run.sh && grep -q library vendor/lib.txt && [ -z "$(git status --porcelain)" ]',
  });
  const { clone } = project;
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'ab'.repeat(32)}\nsize 123456\n`;
  await clone.git('checkout', '-b', 'side');
  await clone.commit({
    'image.png': Uint8Array.from([0, 255, 13, 10, 0]),
    'not-in-lfs.txt': pointer,
  });
  await clone.git('checkout', '-b', 'ordinary', 'main');
  await clone.git('mv', 'old.txt', 'new.txt');
  await chmod(join(clone.dir, 'run.sh'), 0o755);
  await clone.git('-c', 'protocol.file.allow=always', 'submodule', 'add', library.origin.dir, 'vendor');
  await clone.commit({}, 'Rearrange');
  await clone.git('merge', '--no-ff', '--no-edit', 'side');
  await clone.git('push', 'origin', 'ordinary');
  const tree = await clone.git('rev-parse', 'HEAD^{tree}');

  const [task] = await project.steward.submitBranches(['ordinary']);

  await project.waitFor(task, { resolution: 'merged' });
  expect(await project.origin.git('rev-parse', 'main^{tree}')).toBe(tree);
  expect(await project.origin.git('rev-list', '--count', 'main')).toBe('2');
});

test('a squash keeps the author, names the task and has its message as typed', async () => {
  const project = await stack.project({ committerName: 'Queue', committerEmail: 'queue@example.com' });
  const message = '-rf `touch x` $(touch y) "é"\n# second line';

  const task = await project.submit({ a: '' }, { message });

  await project.waitFor(task, { resolution: 'merged' });
  const show = (format) => project.origin.git('log', '-1', `--format=${format}`, 'main');
  expect((await show('%B')).slice(0, message.length + 1)).toBe(`${message}\n`);
  expect(await show('%an <%ae>, %cn <%ce>')).toBe(
    'Test Author <author@example.com>, Queue <queue@example.com>',
  );
  expect(await show('%(trailers:key=Steward-Task,valueonly)')).toBe(task.id);
});

test('a target that is not main works, and a task can name its own', async () => {
  const project = await stack.project({ branch: 'develop' });
  await project.origin.git('branch', 'release/1.x', 'develop');
  await project.worker('w', 'echo x > "$STEWARD_TASK_TITLE"', 2);

  const tasks = [
    await project.steward.createTask({ title: 'feature' }),
    await project.steward.createTask({ title: 'backport', target: 'release/1.x' }),
  ];

  for (const task of tasks) await project.waitFor(task, { resolution: 'merged' });
  expect(await project.files('develop')).toEqual(['README.md', 'feature']);
  expect(await project.files('release/1.x')).toEqual(['README.md', 'backport']);
});

test("with no remote the commit arrives in the user's checkout, and never over their edits", async () => {
  const project = await stack.project({ local: true, files: { 'a.txt': 'old\n', 'notes.txt': 'old\n' } });
  const read = (path) => readFile(join(project.clone.dir, path), 'utf8');
  const branch = await project.pushBranch({ 'a.txt': 'new\n' });
  await project.clone.write({ 'a.txt': 'my edit\n', 'notes.txt': 'my notes\n' });
  const [task] = await project.steward.submitBranches([branch]);

  expect((await holdOf(project, 'local_edits')).detail).toContain('a.txt');
  expect(await read('a.txt')).toBe('my edit\n');
  expect(await project.fixesOf(task)).toEqual([]);

  await project.clone.write({ 'a.txt': 'old\n' });
  await project.waitFor(task, { resolution: 'merged' });
  expect([await read('a.txt'), await read('notes.txt')]).toEqual(['new\n', 'my notes\n']);
});

test('the gate sees the candidate alone, with its base named', async () => {
  const check =
    '[ -z "$(git status --porcelain --ignored)" ] && [ "$(git rev-parse HEAD^)" = "$STEWARD_BASE_COMMIT" ] && touch litter';
  const project = await stack.project({ files: { '.gitignore': 'litter\n' }, test: check });
  await project.worker('w', 'touch litter "$STEWARD_TASK_TITLE"');

  for (const title of ['a', 'b'])
    await project.waitFor(await project.steward.createTask({ title }), { resolution: 'merged' });

  expect((await project.steward.listGates()).map(({ status }) => status)).toEqual(['passed', 'passed']);
});

test('a task whose target was deleted is deferred, and frees its worker', async () => {
  const project = await stack.project();
  await project.origin.git('branch', 'release', 'main');
  const doomed = await project.steward.createTask({ title: 'doomed', target: 'release' });
  await project.origin.git('branch', '--delete', 'release');
  await project.steward.pauseQueue();
  await project.submitFiles(['makes-it-fetch']);
  const next = await project.steward.createTask({ title: 'next' });

  await project.worker('w', 'true');

  await project.waitFor(next, { resolution: 'done' });
  expect((await project.steward.getTask(doomed.id)).deferredReason).toContain('no branch called "release"');
});
