import { describe, expect, test } from '@jest/globals';
import { deployments, useStack, waitFor } from '../harness';
import { callGreet, greeter, renameGreet } from '../harness/greeter';

describe.each(deployments)('%s', (_, deployment) => {
  const stack = useStack(deployment);

  test('dependent tasks become tested commits, in order, and leave nothing behind', async () => {
    const project = await stack.project({ slots: 2 });
    await project.worker('w1', 'ls > "$STEWARD_TASK_TITLE.txt"', 2);
    await project.worker('w2', 'ls > "$STEWARD_TASK_TITLE.txt"');
    const first = await project.steward.createTask({ title: 'first' });
    const middle = await Promise.all(
      ['b', 'c', 'd'].map((title) => project.steward.createTask({ title, after: [first.id] })),
    );
    const last = await project.steward.createTask({ title: 'last', after: middle.map(({ id }) => id) });

    const { mergeCommit, branch } = await project.waitFor(last, {
      status: 'closed',
      resolution: 'merged',
      mergeStatus: 'merged',
    });

    expect(branch).toMatch(new RegExp(`^agent/w[12]/${last.id}-last$`));
    expect(await project.origin.git('rev-parse', 'main')).toBe(mergeCommit);
    expect((await project.read('last.txt')).split('\n')).toEqual(
      expect.arrayContaining(['first.txt', 'b.txt', 'c.txt', 'd.txt']),
    );
    expect(await project.subjects()).toHaveLength(6);
    expect(await project.untestedTips()).toEqual([]);
    expect(await project.steward.listBranches()).toEqual([]);
    expect((await project.steward.listTasks()).map(({ fence }) => fence)).toEqual([1, 1, 1, 1, 1]);
  });

  test('a change that fails is repaired by its worker, and the original closes with the fix', async () => {
    const project = await stack.project({
      test: 'if grep broken *.txt; then echo "FAIL: it is $(cat a.txt)"; exit 1; fi',
    });
    const work =
      'if grep -q "FAIL: it is broken" "$STEWARD_PROMPT_FILE"; then echo mended > a.txt; else echo broken > a.txt; fi';
    await project.worker('second-by-name', work);
    await project.steward.pauseQueue();
    const task = await project.steward.createTask({ title: 'Add a', priority: 2 });
    const dependant = await project.steward.createTask({ title: 'Use a', after: [task.id] });
    await project.steward.deferTask(dependant.id);
    const { branch } = await project.waitFor(task, { status: 'review' });
    await project.worker('first-by-name', work);
    await project.steward.resumeQueue();

    await project.waitFor(task, { resolution: 'merged' });

    expect(await project.fixesOf(task)).toMatchObject([
      { resolution: 'merged', assignee: 'second-by-name', branch, priority: 2 },
    ]);
    expect(await project.read('a.txt')).toBe('mended');
    expect(await project.subjects()).toEqual(['Start', 'Add a']);
    expect((await project.steward.getTask(dependant.id)).blockedBy).toEqual([]);
    expect(await project.untestedTips()).toEqual([]);
  });

  test('two changes that pass alone but fail together do not both land', async () => {
    const project = await stack.project({ files: greeter, test: 'node main.js', slots: 4 });
    const branches = [await project.pushBranch(renameGreet), await project.pushBranch(callGreet)];
    const [rename, caller] = await project.steward.submitBranches(branches);

    await project.settle();

    expect(await project.mergeStatuses(rename, caller)).toEqual(['merged', 'test_failed']);
    expect(await project.untestedTips()).toEqual([]);
    const [fix] = await project.fixesOf(caller);
    expect(fix).toMatchObject({ status: 'open', ready: true, branch: branches[1], after: [] });
    expect(fix.description).toContain('greet is not a function');
    expect(fix.description).toContain(rename.id);
  });

  test('a conflict is resolved by a fix task that is shown both sides', async () => {
    const project = await stack.project({ files: { 'list.txt': 'start\n' } });
    const branch = await project.pushBranch({ 'list.txt': 'ours\n' });
    await project.pushToTarget({ 'list.txt': 'theirs\n' });
    await project.worker(
      'w',
      `grep -q list.txt "$STEWARD_PROMPT_FILE" && grep -v '^[<=>|]' list.txt | sort > l && mv l list.txt`,
    );
    const [task] = await project.steward.submitBranches([branch]);

    await project.waitFor(task, { resolution: 'merged' });

    expect(await project.read('list.txt')).toBe('ours\ntheirs');
    await project.branchesBecome(['main']);
  });

  test('killed during a gate, the stack lands the change once when it is back', async () => {
    const project = await stack.project({ test: waitFor('gate') });
    const task = await project.submit({ 'a.txt': 'a' }, { message: 'Add a' });
    await project.reached('gate');

    await Promise.all(Object.values(stack.processes).map((each) => each.kill()));
    await stack.start();
    await project.release('gate');

    await project.waitFor(task, { resolution: 'merged' });
    expect(await project.subjects()).toEqual(['Start', 'Add a']);
    expect((await project.steward.listGates()).filter(({ status }) => status === 'failed')).toEqual([]);
  });

  test('killed between the push and its record, the stack makes one commit and one close', async () => {
    const project = await stack.project();
    await project.hook('post-receive', waitFor('pushed'));
    const branch = await project.pushBranch({ 'a.txt': 'a' }, { message: 'Add a' });
    const [task] = await project.steward.submitBranches([branch]);
    await project.reached('pushed');
    await expect(project.steward.cancelTask(task.id)).rejects.toMatchObject({ reason: 'landing' });

    await Promise.all(Object.values(stack.processes).map((each) => each.kill()));
    await project.release('pushed');
    await stack.start();

    const { mergeCommit } = await project.waitFor(task, { resolution: 'merged' });
    expect(await project.subjects()).toEqual(['Start', 'Add a']);
    expect(await project.origin.git('rev-parse', 'main')).toBe(mergeCommit);
    expect(
      (await project.steward.getTaskHistory(task.id)).filter(({ action }) => action === 'merged'),
    ).toHaveLength(1);
    await project.branchesBecome(['main']);
  });
});
