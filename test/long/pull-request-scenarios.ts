import { expect, test } from '@jest/globals';
import { until, waitFor, type Stack } from '../harness';
import type { Protection, TestForge } from '../harness/forges/forge';
import type { ProjectOptions } from '../harness/project';

/** A project that lands through pull requests on a protected branch. */
export async function protectedProject<Forge extends TestForge>(
  stack: Stack,
  forge: Forge,
  protection: Protection = {},
  options: ProjectOptions = {},
) {
  const repo = (await forge.repository(protection)) as Awaited<ReturnType<Forge['repository']>>;
  const { branch } = protection;
  const settings = { remote: repo.remote, originToken: forge.tokens.writer, land: 'pull-request', branch };
  const project = await stack.project({ ...settings, ...options });
  return {
    ...project,
    repo,
    states: async () => (await repo.pulls()).map(({ state }) => state),

    /** Waits until the queue has a pull request that waits for this, and returns it as the forge has it. */
    waitsFor: (what: string | RegExp, otherThan?: { head: string }) =>
      until(`a pull request waits for ${what}`, async () => {
        const [shown] = (await project.steward.getQueue()).pullRequests;
        const pull = shown?.waitsFor.match(what) && (await repo.pulls()).find(({ url }) => url === shown.url);
        return pull && pull.head !== otherThan?.head ? pull : undefined;
      }).catch(async (cause) => {
        throw new Error(JSON.stringify(await project.steward.getQueue()), { cause });
      }),

    /** Adds a file of each name, in one submission. */
    async submitAll(...names: string[]) {
      for (const name of names) await project.pushBranch({ [name]: name }, { name, message: `Add ${name}` });
      return project.steward.submitBranches(names);
    },

    /** Plays the forge's CI until `done`: a head fails if it has a file called `bad`. */
    async runChecks(done: () => Promise<boolean>) {
      const seen = new Set<string>();
      await until('the checks have decided', async () => {
        for (const { head, state } of await repo.pulls()) {
          if (state !== 'open' || seen.has(head)) continue;
          const files = await project.origin.git('ls-tree', '--name-only', head);
          await repo.report(head, 'ci/test', !/^bad$/m.test(files));
          seen.add(head);
        }
        return done();
      });
    },
  };
}

/** What must hold on every forge. */
export function pullRequestScenarios(stack: Stack, forge: TestForge) {
  const create = (protection?: Protection, options?: ProjectOptions) =>
    protectedProject(stack, forge, protection, options);
  const inbox = async ({ steward }: Awaited<ReturnType<typeof create>>) =>
    (await steward.getChannelMessages('inbox')).map(({ content }) => content).join('\n');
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

  test("no secret reaches a pull request's branch or its words", async () => {
    const project = await create();
    const value = 'correct horse battery';
    await project.steward.setSecret({ name: 'DEPLOY', value, purposes: ['agent'] });
    await project.worker('w', 'if [ -e leak ]; then rm leak; else echo "$DEPLOY" > leak; echo a > a; fi');

    const task = await project.steward.createTask({ title: 'Deploy', acceptance: `It takes ${value}.` });
    await project.waitFor(task, { resolution: 'merged' });

    expect((await project.repo.pulls()).map(({ body }) => body)).toEqual([
      expect.stringContaining('It takes ***.'),
    ]);
    expect(await project.origin.git('log', '--all', '-p')).not.toContain(value);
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

  test('a required review is waited for and asked for, is not stuck, and does not end a pause', async () => {
    const project = await create({ approvals: 1 });
    const [task] = await project.submitAll('a');
    const pull = await project.waitsFor('an approving review');
    await until('a person is told', async () => (await inbox(project)).includes(pull.url));
    await project.steward.updateProject({ stuckMergeAfterMs: 100 });

    const run = await stack.cli([
      'agent',
      'run',
      'r-steward-1',
      '--wait',
      '--json',
      '--project',
      project.name,
    ]);
    expect(JSON.parse(run.stdout)).toMatchObject({ status: 'completed', findings: [] });
    await project.steward.updateProject({ stuckMergeAfterMs: 3600_000 });
    await project.steward.pauseQueue();
    await project.repo.approve(pull);
    await project.waitsFor('the queue to be resumed');
    await project.steward.resumeQueue();

    await project.waitFor(task!, { resolution: 'merged' });
    expect(await project.states()).toEqual(['merged']);
  });

  test('an open pull request is not merged by a stopped steward, and is closed for a new reviewer', async () => {
    const project = await create({ approvals: 1 });
    const [task] = await project.submitAll('a');
    const pull = await project.waitsFor('an approving review');

    await project.steward.stopAgent('m-steward-1');
    await project.repo.approve(pull);
    await project.waitsFor('a merge steward');
    await project.steward.updateAgent('m-steward-1', { command: 'exit 1', stopped: false });

    await project.waitFor(task!, { mergeStatus: 'rejected' });
    await until('it is closed', async () => (await project.states()).join() === 'closed');
  });

  test('requested changes make a fix task for the change that they are about', async () => {
    const project = await create({ approvals: 1 });
    const [good, faulty] = await project.submitAll('a', 'b');
    const pull = await project.waitsFor('review');

    await project.repo.requestChanges(pull, 'Not yet.', [{ path: 'b', body: 'Spell it out.' }]);
    await project.waitFor(faulty!, { mergeStatus: 'rejected', pullRequestUrl: pull.url });
    await project.repo.approve(await project.waitsFor('review', pull));
    await project.waitFor(good!, { resolution: 'merged' });

    const [fix] = await project.fixesOf(faulty!);
    expect(fix!.description).toContain('acme rejected the change');
    expect(fix!.description).toContain('Not yet.\n\nb:1: Spell it out.');
    expect(await project.files()).toEqual(['README.md', 'a']);
    expect(await project.states()).toEqual(['closed', 'merged']);
  });

  test("a failing check is narrowed to its culprit, with the forge's checks as the only gate", async () => {
    const project = await create({ checks }, { forgeGate: true, test: 'false' });
    const tasks = await project.submitAll('a', 'b', 'bad', 'c');

    await project.runChecks(async () => (await project.mergeStatuses(tasks[3]!))[0] === 'merged');

    expect(await project.mergeStatuses(...tasks)).toEqual(['merged', 'merged', 'test_failed', 'merged']);
    expect(await project.files()).toEqual(['README.md', 'a', 'b', 'c']);
    expect((await project.fixesOf(tasks[2]!))[0]!.description).toContain('ci/test: 3 tests fail');
    expect(await project.gateLog(tasks[2]!)).toContain('ci/test: 3 tests fail');
    await project.branchesBecome(['bad', 'main']);
    expect(await project.states()).toEqual(['closed', 'merged', 'closed', 'merged']);
  });

  test('a check that fails once runs again on the same pull request', async () => {
    const project = await create({ checks });
    const [task] = await project.submitAll('a');
    const pull = await project.waitsFor('check');

    await project.repo.report(pull.head, 'ci/test', false);
    await project.repo.report((await project.waitsFor('check', pull)).head, 'ci/test', true);

    await project.waitFor(task!, { resolution: 'merged' });
    expect(await project.states()).toEqual(['merged']);
  });

  test('a check that is cancelled blames nobody, and runs again twice before a person is asked', async () => {
    const project = await create({ checks });
    const [task] = await project.submitAll('a');
    const seen = new Set<string>();

    const pull = await until('a person is asked', async () => {
      const [now] = await project.repo.pulls();
      const run = now && `${now.head} ${project.repo.attemptsOn?.(now.head) ?? 1}`;
      if (run && !seen.has(run)) {
        seen.add(run);
        await project.repo.report(now.head, 'ci/test', 'cancelled');
      }
      return (
        (await project.steward.getQueue()).pullRequests[0]?.waitsFor.includes('somebody must start') && now
      );
    });
    expect(seen.size).toBe(3);
    await project.repo.report(pull.head, 'ci/test', true);

    await project.waitFor(task!, { resolution: 'merged' });
    expect(await project.fixesOf(task!)).toEqual([]);
    expect(await project.states()).toEqual(['merged']);
  });

  test('a check that fails on the target too blames nobody, and a repair lands', async () => {
    const project = await create({ checks });
    await project.repo.report(await project.pushToTarget({ bad: 'bad' }), 'ci/test', false);
    const [task] = await project.submitAll('a');
    await project.runChecks(async () => (await project.mergeStatuses(task!))[0] === 'failed');
    expect((await project.steward.getQueue()).holds).toMatchObject([{ kind: 'red_target' }]);

    await project.submit({ bad: null });
    await project.runChecks(async () => (await project.mergeStatuses(task!))[0] === 'merged');

    expect(await project.files()).toEqual(['README.md', 'a']);
    expect(await project.fixesOf(task!)).toEqual([]);
  });

  test('when the target moves, the same pull request is rebuilt and tested again', async () => {
    const project = await create({ checks });
    const [task] = await project.submitAll('a');
    const pull = await project.waitsFor('check');

    const moved = await project.pushToTarget({ other: 'other' });
    await project.repo.report(pull.head, 'ci/test', true);
    const rebuilt = await project.waitsFor('check', pull);
    expect(await project.origin.git('rev-parse', `${rebuilt.head}^`)).toBe(moved);
    await project.repo.report(rebuilt.head, 'ci/test', true);

    await project.waitFor(task!, { resolution: 'merged' });
    expect(await project.states()).toEqual(['merged']);
    expect(await project.untestedTips()).toEqual([]);
  });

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
    await until('a person is told', async () => (await inbox(project)).includes('never tested'));
    await project.steward.resumeQueue();
    expect(await project.steward.getQueue()).toMatchObject({ paused: false, holds: [] });
  });

  test('a kill between the merge and its record leaves one pull request, one commit and one close', async () => {
    const project = await create();
    const killed = forge.intercept('after merge', stack.processes.all!.kill);
    const [task] = await project.submitAll('a');
    await killed;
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

  test('a kill between opening a pull request and its record opens no second one', async () => {
    const project = await create();
    const killed = forge.intercept('after open', stack.processes.all!.kill);
    const [task] = await project.submitAll('a');
    await killed;

    await stack.start();
    await project.waitFor(task!, { resolution: 'merged' });

    expect(await project.states()).toEqual(['merged']);
  });

  test('tasks follow a pull request that a person merges, or closes', async () => {
    const project = await create({ approvals: 1 });
    const [merged] = await project.submitAll('a');
    const first = await project.waitsFor('review');
    await project.repo.merge(first);
    await project.waitFor(merged!, {
      resolution: 'merged',
      mergeCommit: await project.origin.git('rev-parse', 'main'),
    });

    const [closed] = await project.submitAll('b');
    const second = await project.waitsFor('review', first);
    await project.repo.close(second);

    await project.waitFor(closed!, { deferredReason: `somebody closed its pull request, ${second.url}` });
    expect(await project.steward.getQueue()).toMatchObject({ paused: false, holds: [], pullRequests: [] });
    await project.branchesBecome(['b', 'main']);
  });

  test('a merge by a person during a rebuild is noticed, and lands nothing twice', async () => {
    const gate = `test ! -e other || { ${waitFor('rebuild')}; }`;
    const project = await create({ approvals: 1, upToDate: false }, { test: gate });
    const [task] = await project.submitAll('a');
    const pull = await project.waitsFor('review');
    await project.pushToTarget({ other: 'other' });
    await project.reached('rebuild');

    await project.repo.merge(pull);
    await project.release('rebuild');

    await project.waitFor(task!, { resolution: 'merged' });
    expect(await project.subjects()).toHaveLength(3);
    expect(await project.states()).toEqual(['merged']);
  });

  test.each(['close', 'requestChanges', 'merge'] as const)(
    'a person is heeded who does this during a rebuild that ends in another pull request: %s',
    async (act) => {
      const gate = `test ! -e other || { ${waitFor('rebuild')}; }`;
      const project = await create({ approvals: 1, upToDate: false }, { test: gate });
      const [kept, cancelled] = await project.submitAll('a', 'b');
      const pull = await project.waitsFor('review');
      await project.pushToTarget({ other: 'other' });
      await project.reached('rebuild');

      await project.repo[act](pull, 'Not like this.');
      await project.steward.cancelTask(cancelled!.id);

      if (act === 'merge')
        await until('a person is told', async () => (await inbox(project)).includes('given it up'));
      else
        await project.waitFor(kept!, act === 'close' ? { status: 'deferred' } : { mergeStatus: 'rejected' });
      await project.release('rebuild');
      expect((await project.steward.getQueue()).paused).toBe(act === 'merge');
      expect(await project.states()).toHaveLength(1);
    },
  );

  test('with the forge as the only gate, a message cannot skip it, a change cannot rewrite it, and a merge without it pauses', async () => {
    const project = await create({ checks }, { forgeGate: true });
    await project.waitFor(await project.submit({ '.github/workflows/ci.yml': '' }), {
      mergeStatus: 'awaiting_approval',
    });
    const task = await project.submit({ a: 'a' }, { message: 'Add a [skip ci]' });
    const pull = await project.waitsFor('check');
    expect(await project.origin.git('log', '-1', '--format=%s', pull.head)).toBe('Add a (skip ci)');
    expect(pull.title).toBe('Add a (skip ci)');

    await project.repo.merge(pull);

    await project.waitFor(task, { resolution: 'merged' });
    expect(await project.steward.getQueue()).toMatchObject({
      paused: true,
      holds: [{ kind: 'untested_landing', detail: expect.stringContaining('ci/test had not passed') }],
    });
  });

  test("cancelling a task closes its pull request, and somebody's push to the branch is kept but never lands", async () => {
    const project = await create({ approvals: 1 });
    const [kept, cancelled] = await project.submitAll('a', 'b');
    const first = await project.waitsFor('review');
    await project.steward.cancelTask(cancelled!.id);
    const second = await project.waitsFor('review', first);

    await project.pushBranch({ extra: 'extra' }, { name: second.branch, from: `origin/${second.branch}` });
    await until('there is a third', async () => (await project.states()).join() === 'closed,closed,open');
    await project.repo.approve((await project.repo.pulls())[2]!);

    await project.waitFor(kept!, { resolution: 'merged' });
    expect(await project.files()).toEqual(['README.md', 'a']);
    await project.branchesBecome(['b', 'main', second.branch]);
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
