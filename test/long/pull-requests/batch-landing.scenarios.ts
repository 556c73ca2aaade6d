import { expect, test } from '@jest/globals';
import { until, type Stack } from '../../harness';
import type { Protection, TestForge } from '../../harness/forges/forge';
import type { ProjectOptions } from '../../harness/project';
import { protectedProject } from './projects';

/** How a batch's pull request is opened and merged. */
export function batchLandingScenarios(stack: Stack, forge: TestForge) {
  const create = (protection?: Protection, options?: ProjectOptions) =>
    protectedProject(stack, forge, protection, options);
  const checks = ['ci/test'];

  test('a passing prefix lands as one pull request that lists its tasks, and leaves no branch', async () => {
    const project = await create({ branch: 'release/1.x', checks });
    await project.steward.pauseQueue();
    const [first, second] = await project.submitAll('a', 'b');
    await project.steward.updateTask(first!.id, { title: 'Greet @acme ```', acceptance: 'Fixes #1' });
    await project.steward.resumeQueue();

    const pull = await project.waitsFor('the check ci/test');
    const shown = await stack.cli(['queue', 'status', '--project', project.name]);
    expect(shown.stdout).toContain(`${pull.url} waits for the check ci/test.`);
    expect(await project.steward.getTask(second!.id)).toMatchObject({
      mergeStatus: 'merging',
      mergeDetail: 'its pull request waits for the check ci/test',
      pullRequestUrl: pull.url,
    });
    expect(pull.body).toContain(
      `### ${first!.id}\n\n\`\`\`\`text\nGreet @acme \`\`\`\n\`\`\`\`\n\nAcceptance criteria:\n\n\`\`\`text\nF\u200bixes #1\n\`\`\`\n\n### ${second!.id}`,
    );
    expect(pull.body).toContain(`**Gate:** passed on ${pull.head.slice(0, 12)}`);
    await project.repo.report(pull.head, 'optional', false);
    await project.repo.report(pull.head, 'ci/test', true);
    const landed = [
      await project.waitFor(first!, { resolution: 'merged', pullRequestUrl: pull.url }),
      await project.waitFor(second!, { resolution: 'merged' }),
    ];

    expect(await project.origin.git('log', '-2', '--reverse', '--format=%H', 'release/1.x')).toBe(
      landed.map(({ mergeCommit }) => mergeCommit).join('\n'),
    );
    expect(await project.states()).toEqual(['merged']);
    expect(await project.untestedTips()).toEqual([]);
    await project.branchesBecome(['release/1.x']);
  });

  test('with --batch 1 each task has a pull request of its own', async () => {
    const project = await create({}, { batch: 1, strategy: 'merge' });
    const tasks = await project.submitAll('a', 'b');

    for (const task of tasks) await project.waitFor(task, { resolution: 'merged' });

    expect((await project.repo.pulls()).map(({ title, state }) => [title, state])).toEqual([
      [`${tasks[0]!.id}: Add a`, 'merged'],
      [`${tasks[1]!.id}: Add b`, 'merged'],
    ]);
    expect(await project.untestedTips()).toEqual([]);
  });

  test.each([
    ['squash', 'rebase'],
    ['rebase', 'rebase'],
    ['merge', 'squash'],
  ] as const)(
    'a forge that allows only a %s keeps what was written (strategy %s)',
    async (method, strategy) => {
      const project = await create({ method }, { strategy });
      const trailers = 'Refs: #7\nSigned-off-by: Test Author <author@example.com>';
      await project.pushBranch(
        { a: 'a' },
        { name: 'a', message: `feat: a\n\nWhy.\n\nBREAKING CHANGE: no z\n${trailers}` },
      );
      await project.pushBranch({ b: 'b' }, { name: 'b', message: 'fix: b' });
      await project.pushBranch({ c: 'c' }, { name: 'b', from: 'HEAD', message: 'typo' });

      const tasks = await project.steward.submitBranches(['a', 'b']);
      for (const task of tasks) await project.waitFor(task, { resolution: 'merged' });

      const log = (format: string) =>
        project.origin.git('log', '--reverse', '--topo-order', '--no-merges', `--format=${format}`, 'main');
      expect(await log('%s')).toBe(`Start\nfeat: a\nfix: b${method === 'rebase' ? '\ntypo' : ''}`);
      expect(await log('%b')).toContain(
        `Why.\n\nBREAKING CHANGE: no z\n${trailers}\nSteward-Task: ${tasks[0]!.id}`,
      );
      const credit =
        method === 'squash' ? '%(trailers:key=Co-authored-by,valueonly,separator=)' : '%an <%ae>';
      expect((await log(credit)).split('\n').slice(1)).toEqual(
        Array(method === 'rebase' ? 3 : 2).fill('Test Author <author@example.com>'),
      );
      expect((await project.repo.pulls()).map(({ title }) => title)).toEqual(
        method === 'squash' ? ['feat: a', 'fix: b'] : ['Land 2 tasks on main'],
      );
      expect(await project.untestedTips()).toEqual([]);
    },
  );

  test('a move just before the merge is harmless while branches must be up to date', async () => {
    const project = await create();
    void forge.intercept('before merge', () => project.pushToTarget({ other: 'other' }));
    const [task] = await project.submitAll('a');

    await project.waitFor(task!, { resolution: 'merged' });

    expect(await project.files()).toEqual(['README.md', 'a', 'other']);
    expect(await project.untestedTips()).toEqual([]);
  });

  test('without that rule the untested tree is noticed: the queue pauses and a person is told', async () => {
    const project = await create({ upToDate: false });
    void forge.intercept('before merge', () => project.pushToTarget({ other: 'other' }));
    const [task] = await project.submitAll('a');

    await project.waitFor(task!, { resolution: 'merged' });

    expect(await project.untestedTips()).toHaveLength(1);
    expect(await project.steward.getQueue()).toMatchObject({
      paused: true,
      holds: [{ kind: 'untested_landing' }],
    });
    await until('a person is told', async () => (await project.inbox()).includes('never tested'));
    await project.steward.resumeQueue();
    expect(await project.steward.getQueue()).toMatchObject({ paused: false, holds: [] });
  });

  test('kills after opening and after merging, before their records, leave one pull request, one commit and one close', async () => {
    const project = await create({ checks });
    const opened = forge.intercept('after open', stack.processes.all!.kill);
    const [task] = await project.submitAll('a');
    await opened;
    await stack.start();
    const { head } = await project.waitsFor('check');
    const merged = forge.intercept('after merge', stack.processes.all!.kill);
    await project.repo.report(head, 'ci/test', true);
    await merged;
    expect(await project.subjects()).toEqual(['Start', 'Add a']);

    await stack.start();
    await project.waitFor(task!, {
      resolution: 'merged',
      mergeCommit: await project.origin.git('rev-parse', 'main'),
    });

    const history = await project.steward.getTaskHistory(task!.id);
    expect(history.filter(({ action }) => action === 'merged')).toHaveLength(1);
    expect(await project.subjects()).toEqual(['Start', 'Add a']);
    expect(await project.states()).toEqual(['merged']);
  });

  test('project check and a rejected push say what to do about a protected target or a weak token', async () => {
    const project = await create({ checks }, { land: 'push' });
    const forgeCheck = async () =>
      (await project.steward.checkProject()).checks.find(({ name }) => name === 'forge');
    const useToken = (value: string) =>
      project.steward.setSecret({ name: 'FORGE_TOKEN', value, purposes: ['forge'] });
    const says = (ok: boolean, text: string) => ({ ok, detail: expect.stringContaining(text) });

    expect(await forgeCheck()).toMatchObject(says(false, '--land pull-request'));
    const [task] = await project.submitAll('a');
    expect((await project.waitFor(task!, { mergeStatus: 'failed' })).mergeDetail).toContain(
      '--land pull-request',
    );
    await project.steward.pauseQueue();
    await stack.cli(['project', 'set', '--land', 'pull-request', '--project', project.name]);
    await useToken(forge.tokens.reader);
    expect(await forgeCheck()).toMatchObject(says(false, 'may only read'));
    await useToken('not-a-token');
    expect(await forgeCheck()).toMatchObject(says(false, 'steward secret set FORGE_TOKEN'));
    await useToken(forge.tokens.writer);
    expect(await forgeCheck()).toMatchObject(says(true, 'wait for the check ci/test'));

    await project.steward.resumeQueue();
    await project.runChecks(async () => (await project.mergeStatuses(task!))[0] === 'merged');
  });
}
