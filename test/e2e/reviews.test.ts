import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { until, useCluster, waitFor } from '../harness';
import { agentScript } from '../harness/agent-script';
import { release, scripted } from '../harness/agents';

const stack = useCluster();

const verdict = (verdict, summary) => ({
  tool: 'acs_submit_review',
  args: { task_id: '{{STEWARD_TASK_ID}}', verdict, summary },
});
const approve = verdict('approve', 'Fine.');

async function reviewedBy(project, rules, maxConcurrentTasks = 1) {
  const script = agentScript(project.scratch, rules);
  await project.steward.updateAgent('m-steward-1', {
    provider: 'acp',
    command: script.command,
    maxConcurrentTasks,
  });
  return script;
}

test.concurrent(
  'changes are reviewed side by side, and a conflict between them is resolved and gated',
  async () => {
    const project = await stack.project({ files: { list: 'start\n' }, test: '! grep -q "<<<" list' });
    expect((await stack.cli(['queue', 'status', '--project', project.name])).stdout).toContain(
      'No review runs',
    );
    await reviewedBy(
      project,
      [
        {
          when: 'Resolve the conflicts',
          do: [{ run: 'grep -v "^[<=>]" list | sort > merged && mv merged list' }, approve],
        },
        { do: [{ run: 'touch left-by-the-tests' }, { waitFor: join(project.scratch, 'go') }, approve] },
      ],
      2,
    );
    const tasks = [await project.submit({ list: 'a\n' }), await project.submit({ list: 'b\n' })];

    await until(
      'both are being reviewed',
      async () =>
        (await project.steward.getQueue()).entries.filter(
          ({ detail }) => detail === 'm-steward-1 is reviewing it',
        ).length === 2,
    );
    expect(await project.steward.listGates()).toEqual([]);
    await project.release('go');

    for (const task of tasks) await project.waitFor(task, { resolution: 'merged' });
    expect(await project.read('list')).toBe('a\nb');
    expect(await project.files()).toEqual(['list']);
    expect(await project.origin.git('log', '--format=%ae', 'main')).not.toContain('m-steward-1');
    expect(await project.untestedTips()).toEqual([]);
    expect(await project.steward.listTasks()).toHaveLength(2);
    expect(await project.steward.listTasks({ assignee: 'm-steward-1' })).toHaveLength(2);
    await project.branchesBecome(['main']);
  },
);

test.concurrent('a rejection makes a fix task, which is reviewed too', async () => {
  const project = await stack.project();
  const script = await reviewedBy(project, [
    { times: 1, do: [verdict('reject', 'The docs lack it.')] },
    { do: [approve] },
  ]);
  await project.worker(
    'w',
    'if grep -q "The docs lack it." "$STEWARD_PROMPT_FILE"; then touch docs; else touch code; fi',
  );

  const task = await project.steward.createTask({ title: 'Add code', acceptance: 'It is documented' });
  await project.waitFor(task, { resolution: 'merged', assignee: 'w' });

  expect(await project.files()).toEqual(['README.md', 'code', 'docs']);
  expect(script.prompts().map(({ text }) => text.includes('It is documented'))).toEqual([true, true]);
  expect(await project.steward.getTaskHistory(task.id)).toContainEqual(
    expect.objectContaining({ action: 'rejected', detail: 'm-steward-1 rejected it: The docs lack it.' }),
  );
});

test.concurrent(
  'the approved commit goes to its gate, whatever the reviewer did to its worktree',
  async () => {
    const project = await stack.project({ test: 'test ! -e bad' });
    await reviewedBy(project, [{ do: [{ run: 'git reset --hard origin/main' }, approve] }]);

    const task = await project.submit({ bad: '' });

    expect(await project.waitFor(task, { mergeStatus: 'test_failed' })).toMatchObject({
      commit: task.commit,
      reviewer: 'm-steward-1',
    });
  },
);

test.concurrent('no verdict is not approval, nor is one that leaves conflict markers', async () => {
  const project = await stack.project();
  const branch = await project.pushBranch({ 'README.md': 'Ours\n' });
  await project.pushToTarget({ 'README.md': 'Theirs\n' });
  await reviewedBy(project, [{ times: 1, do: [approve] }, { do: [{ say: 'Looks good to me.' }] }]);

  const [task] = await project.steward.submitBranches([branch]);

  const { deferredReason } = await project.waitFor(task!, { status: 'deferred' });
  expect(deferredReason).toContain('3 reviews gave no verdict');
  expect((await project.steward.getTaskHistory(task!.id)).map(({ detail }) => detail)).toContain(
    'The steward left conflict markers.',
  );
  expect(await project.steward.listGates()).toEqual([]);
});

test.concurrent('a verdict is on one commit: a newer one is reviewed afresh, here by a command', async () => {
  const project = await stack.project();
  const command = `export SCRATCH='${project.scratch}'; if test -e second; then echo Not this one.; exit 1; fi; ${waitFor('never')}`;
  await project.steward.updateAgent('m-steward-1', { command });
  const task = await project.submit({ first: '' }, { name: 'work' });
  await project.reached('never');
  await expect(project.steward.completeTask(task.id)).rejects.toMatchObject({ reason: 'under_review' });

  await project.submit({ second: '' }, { name: 'work', from: 'origin/work' });

  await project.waitFor(task, {
    mergeStatus: 'rejected',
    mergeDetail: 'm-steward-1 rejected it: Not this one.',
  });
  expect(await project.files()).toEqual(['README.md']);
});

test.concurrent('while the only reviewer is stopped, changes wait and the queue says why', async () => {
  const project = await stack.project();
  await reviewedBy(project, [{ do: [approve] }]);
  await project.steward.stopAgent('m-steward-1');
  const task = await project.submit({ a: '' });

  expect(await project.steward.getQueue()).toMatchObject({
    entries: [{ detail: 'it waits for a review by m-steward-1' }],
    holds: [{ kind: 'no_reviewer', detail: expect.stringContaining('it is stopped') }],
  });

  await project.steward.updateAgent('m-steward-1', { provider: '', stopped: false });
  await project.waitFor(task, { resolution: 'merged', reviewer: undefined });
});

test.concurrent.each([
  [{ maxConcurrentTasks: 0 }, { maxConcurrentTasks: 1 }, 'it is disabled'],
  [{ triggers: [{ type: 'cron', schedule: '0 0 1 1 *' }] }, { triggers: [] }, 'none of its triggers'],
])('a reviewer with %j, beside a plain steward, is still waited for', async (off, on, why) => {
  const project = await stack.project();
  const { steward } = project;
  await steward.registerSteward({ name: 'critic', stewardFocus: 'merge', command: 'true', ...off });
  const agent = stack.connect({
    project: project.name,
    token: (await steward.createToken({ role: 'agent' })).token,
  });
  await expect(agent.removeAgent('critic')).rejects.toMatchObject({ name: 'PermissionDeniedError' });
  await expect(agent.updateAgent('critic', { provider: '' })).rejects.toMatchObject({
    name: 'PermissionDeniedError',
  });

  const [task] = await project.submitFiles(['a']);

  await project.waitFor(task, { mergeDetail: 'it waits for a review by critic' });
  expect(await steward.getQueue()).toMatchObject({
    gates: [],
    holds: [{ kind: 'no_reviewer', detail: expect.stringContaining(`critic cannot review, as ${why}`) }],
  });
  await steward.updateAgent('critic', on);
  await project.waitFor(task, { resolution: 'merged', reviewer: 'critic' });
});

test.concurrent.each([
  ['testing', { test: waitFor('gate') }],
  ['awaiting_approval', { autoMerge: false }],
  ['awaiting_push', { push: false }],
])('a change that is %s when a reviewer is added is reviewed', async (mergeStatus, settings) => {
  const project = await stack.project(settings);
  const [task] = await project.submitFiles(['a']);
  await project.waitFor(task, { mergeStatus });

  await project.steward.updateAgent('m-steward-1', { command: 'exit 1' });
  await project.release('gate');
  if (mergeStatus === 'awaiting_approval') await project.steward.approveTask(task.id);
  await project.steward.updateProject({ push: true });

  await project.waitFor(task, { mergeStatus: 'rejected' });
  expect(await project.files()).toEqual(['README.md']);
});

/** A reviewer that notes the files which it is shown, and rejects `bad`. */
const rejectsBad = (project) =>
  project.steward.updateAgent('m-steward-1', {
    command: `shown=$(git diff --name-only origin/main); echo $shown >> '${project.scratch}/shown'; ! echo "$shown" | grep -qx bad`,
  });

test.concurrent(
  'a change stacked on a rejected one is reviewed by itself, and lands after its fix',
  async () => {
    const project = await stack.project();
    const { steward } = project;
    await rejectsBad(project);
    const lower = await project.pushBranch({ bad: '' });
    const upper = await project.pushBranch({ upper: '' }, { from: `origin/${lower}` });
    await project.origin.git('branch', 'again', lower);
    const [b, a, twin, other] = await steward.submitBranches([
      upper,
      lower,
      'again',
      await project.pushBranch({ other: '' }),
    ]);

    expect(await steward.waitForVerdicts([b.id])).toMatchObject({
      tasks: [{ heldBy: a.id, mergeDetail: `it is stacked on ${a.id}, which was rejected` }],
    });
    await project.waitFor(twin, { mergeStatus: 'rejected' });
    await project.waitFor(other, { resolution: 'merged' });
    expect(await project.files()).toEqual(['README.md', 'other']);
    expect((await project.scratchLines('shown')).sort()).toEqual(['bad', 'bad', 'other', 'upper']);
    expect((await steward.getQueue()).entries.find(({ taskId }) => taskId === b.id)).toMatchObject({
      stackedOn: [a.id],
      position: undefined,
    });
    expect((await stack.cli(['queue', 'status', '--project', project.name])).stdout).toMatch(
      new RegExp(`STACKED ON.*${b.id} +pending +\\w+ +${a.id}`, 's'),
    );

    await project.submit({ bad: null, good: '' }, { name: lower, from: `origin/${lower}` });

    await project.waitFor(b, { resolution: 'merged' });
    expect(await project.files()).toEqual(['README.md', 'good', 'other', 'upper']);
  },
);

test.concurrent(
  'a rejected commit that was rewritten does not land with the change on top of it',
  async () => {
    const project = await stack.project();
    await rejectsBad(project);
    const a = await project.submit({ bad: '' }, { name: 'lower' });
    const b = await project.submit({ upper: '' }, { from: 'origin/lower' });
    await project.waitFor(b, { mergeDetail: `it is stacked on ${a.id}, which was rejected` });

    await project.submit({ good: '' }, { name: 'lower' });

    expect((await project.waitFor(b, { mergeStatus: 'conflict' })).mergeDetail).toContain(`${a.id} replaced`);
    expect(await project.files()).toEqual(['README.md', 'good']);

    await project.worker('w', `grep -E '^git (reset|cherry-pick) ' "$STEWARD_PROMPT_FILE" | sh -e`);
    await project.waitFor(b, { resolution: 'merged' });
    expect(await project.files()).toEqual(['README.md', 'good', 'upper']);
  },
);

test.concurrent(
  'a review lapses when the change beneath is closed, and its commits are left to this one',
  async () => {
    const project = await stack.project();
    await rejectsBad(project);
    const a = await project.submit({ bad: '' }, { name: 'lower' });
    const b = await project.submit({ upper: '' }, { from: 'origin/lower' });
    await project.waitFor(b, { mergeDetail: `it is stacked on ${a.id}, which was rejected` });

    await project.steward.closeTask(a.id);

    await project.waitFor(b, { mergeStatus: 'rejected' });
    expect(await project.scratchLines('shown')).toContain('bad upper');
  },
);

test.concurrent(
  'a person sends a change back to its conversation, and reads what changed since',
  async () => {
    const project = await stack.project({ autoMerge: false });
    const { steward } = project;
    const script = await scripted(project, { name: 'w' }, [
      { when: 'sent it back', do: [{ run: 'echo more >> "a:1:b"' }, release('w')] },
      { do: [{ run: String.raw`printf 'one\n\033[2Jtwo\n' > "a:1:b"` }, release('w')] },
    ]);
    const { id } = await steward.createTask({ title: 'Count' });
    const { commit } = await project.waitFor({ id }, { mergeStatus: 'awaiting_approval' });
    const reject = (...flags) => stack.cli(['queue', 'reject', id, '--reason', 'Too short.', ...flags]);
    expect((await stack.cli(['task', 'diff', id])).stdout).toContain('+one\n+\\x1b[2Jtwo');
    expect(await reject('--comment', 'a:1:b:3:x')).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/--comment names line 3 .* lines 1-2/),
    });
    await steward.pauseQueue();
    await project.pushToTarget({ other: '' });

    await reject('--comment', 'a:1:b:1:Start at 0:1:2');
    await steward.updateProject({ autoMerge: true });
    await steward.resumeQueue();

    const fix = async () => ({ id: (await steward.getTask(id)).fixId! });
    expect(await project.waitFor(await fix(), { mergeStatus: 'awaiting_approval' })).toMatchObject({
      approvalReasons: [{ code: 'sent_back' }],
    });
    const [first, second] = script.prompts();
    expect(second).toMatchObject({ resumed: true, sessionId: first!.sessionId, cwd: first!.cwd });
    expect(second!.text).toMatch(/Too short\.[^]*### a:1:b:1\n\n```diff\n\+one\n```\n\n> Start at 0:1:2/);
    expect(await steward.getTaskDiff(id)).toMatchObject({ files: [{ path: 'a:1:b', added: 3 }] });
    expect(await steward.getTaskDiff(id, { sinceReview: true })).toMatchObject({
      since: { commit },
      files: [{ path: 'a:1:b', added: 1, removed: 0 }],
    });
    await expect(steward.rejectTask(id, { reason: 'Stale.', commit })).rejects.toMatchObject({
      reason: 'commit_changed',
    });

    // A fourth fix task would be one more than the automatic ones may have.
    await steward.pauseQueue();
    for (const reason of ['Again.', 'And again.', 'Once more.']) {
      await steward.rejectTask(id, { reason });
      await project.waitFor(await fix(), { mergeStatus: 'pending' });
    }
    await steward.resumeQueue();
    await project.waitFor(await fix(), { mergeStatus: 'awaiting_approval' });
    expect(new Set(script.prompts().map(({ sessionId }) => sessionId)).size).toBe(1);
    const { commit: latest } = await steward.getTask((await fix()).id);
    await stack.cli(['task', 'checkout', id], { cwd: project.clone.dir });
    expect(await project.clone.git('rev-parse', 'HEAD')).toBe(latest);
    expect((await stack.cli(['queue', 'approve', id])).stdout).toContain(`at ${latest?.slice(0, 10)}.`);
    await project.waitFor({ id }, { resolution: 'merged' });
    expect((await stack.cli(['task', 'show', id])).stdout).toMatch(
      /rejected \w{10}\n +Too short\.\n +a:1:b:1: Start at 0:1:2\n +\+one[^]*Once more\.[^]* approved/,
    );
  },
);

test.concurrent('a rejected change lands beneath no other, and its author can answer it', async () => {
  const project = await stack.project();
  const { steward } = project;
  await steward.pauseQueue();
  const lower = await project.submit({ a: '' }, { name: 'lower' });
  const upper = await project.submit({ b: '' }, { from: 'origin/lower' });
  const own = await project.submit({ c: 'bad' }, { name: 'own' });

  await steward.rejectTask(lower.id, { reason: 'Not this.' });
  await steward.closeTask(lower.id);
  const rejected = await steward.rejectTask(own.id, { reason: 'Not so.', noFix: true });
  await steward.resumeQueue();

  expect(await steward.getTask(upper.id)).toMatchObject({ status: 'deferred' });
  await expect(steward.reopenTask(upper.id)).rejects.toMatchObject({ reason: 'withheld' });
  expect([rejected.status, rejected.mergeStatus, await project.fixesOf(own)]).toEqual([
    'deferred',
    'rejected',
    [],
  ]);
  await expect(steward.submitBranches(['own'])).rejects.toMatchObject({ reason: 'withheld' });
  expect((await project.submit({ c: 'good' }, { name: 'own', from: 'origin/own' })).id).toBe(own.id);
  await project.waitFor(own, { mergeStatus: 'awaiting_approval' });
  expect(await project.files()).toEqual(['README.md']);
});

test.concurrent('a landing is undone once, tests and all, and what depended on it is named', async () => {
  const project = await stack.project({ files: { list: '1\n2\n3\n4\n5\n' }, test: 'node --test' });
  const { steward } = project;
  const spec = "require('node:test')('adds', () => require('node:assert').ok(1 + 1));\n";
  await steward.pauseQueue();
  const task = await project.submit(
    { 'a.test.js': spec, list: 'one\n2\n3\n4\n5\n' },
    { name: 'a', message: 'Add' },
  );
  const stacked = await project.submit({ list: 'one\n2\n3\n4\nfive\n' }, { from: 'origin/a' });
  const waiting = await steward.createTask({ title: 'Next', after: [task.id] });
  await expect(steward.revertTask(task.id)).rejects.toMatchObject({ reason: 'not_landed' });
  await steward.resumeQueue();
  await project.waitFor(stacked, { resolution: 'merged' });
  await steward.pauseQueue();
  await steward.cancelTask((await steward.revertTask(task.id)).id);

  const [revert, again] = await Promise.all([steward.revertTask(task.id), steward.revertTask(task.id)]);
  await steward.resumeQueue();

  expect(again.id).toBe(revert.id);
  expect(revert.dependants).toMatchObject([
    { taskId: waiting.id, reasons: ['comes_after'] },
    { taskId: stacked.id, reasons: ['stacked', 'same_files'], files: ['list'] },
  ]);
  await project.waitFor(revert, { resolution: 'merged' });
  expect([await project.files(), await project.read('list')]).toEqual([['list'], '1\n2\n3\n4\nfive']);
  expect((await project.subjects()).at(-1)).toBe('Revert "Add"');
  expect(await project.untestedTips()).toEqual([]);
  expect(await stack.cli(['task', 'revert', task.id])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`already, by ${revert.id}`),
  });

  await project.pushToTarget({ list: '1\n2\n3\n4\nFIVE\n' });
  const clashing = await steward.revertTask(stacked.id);
  await project.waitFor(clashing, { mergeStatus: 'conflict' });
  expect(await project.fixesOf(clashing)).toHaveLength(1);
});
