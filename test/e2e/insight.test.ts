import { json } from 'node:stream/consumers';
import { describe, expect, test } from '@jest/globals';
import type { EventWatch, Steward } from '@steward/sdk';
import { until, useCluster, waitFor, type TestProject } from '../harness';
import { release, scripted } from '../harness/agents';
import { webServer } from '../harness/web';

const stack = useCluster();

const cliIn = (project: TestProject, ...args: string[]) => stack.cli([...args, '--project', project.name]);

describe('task why', () => {
  /** Waits for a task to have this reason, and then pastes the command that is said to help. */
  async function help({ steward }: TestProject, { id }: { id: string }, reason: string) {
    await until(`${id} waits for ${reason}`, async () => (await steward.explainTask(id)).reason === reason);
    const { next } = await steward.explainTask(id);
    expect({ next, ...(await stack.cli(next.split(' ').slice(1))) }).toMatchObject({ status: 0 });
  }

  test('gives commands that take a task from a draft plan to the target, in one project of several', async () => {
    await stack.project();
    const project = await stack.project({ autoMerge: false, test: waitFor('gate') });
    const { steward } = project;
    const plan = await steward.createPlan({ title: 'Plan', draft: true });
    const first = await steward.createTask({ title: 'First', planId: plan.id });
    const second = await steward.createTask({ title: 'Second', after: [first.id] });
    await steward.pauseProject();
    await steward.pauseQueue();
    await steward.stopAgent('m-steward-1');

    await help(project, first, 'draft_plan');
    await steward.cancelTask(first.id);
    await help(project, second, 'blocked');
    await steward.deferTask(second.id);
    await help(project, first, 'paused');
    expect(JSON.parse((await stack.cli(['task', 'why', first.id, '--json'])).stdout)).toMatchObject({
      reason: 'no_worker',
      message: 'It waits for a worker, and the project has no worker that Steward starts.',
      next: `steward agent register e-worker-1 --role worker --provider claude-code --project ${project.name}`,
    });
    await project.worker('w', `${waitFor('work')}; echo a > a`, 0);
    await steward.setBudget({ agent: 'w', tokens: 0, period: 'day' });
    await help(project, first, 'no_worker');
    await help(project, first, 'budget');
    await project.reached('work');
    await help(project, first, 'working');
    const third = await steward.createTask({ title: 'Third' });
    expect(await steward.explainTask(third.id)).toMatchObject({ reason: 'workers_busy' });
    await steward.cancelTask(third.id);
    await project.release('work');
    await help(project, first, 'paused');

    const waited = await stack.cli(['task', 'wait', first.id, '--timeout', '0']);
    expect(waited.stderr).toContain(
      'It waits for a gate, and m-steward-1 is stopped. Next: steward agent start',
    );
    await help(project, first, 'no_merge_steward');
    await help(project, first, 'testing');
    await project.release('gate');
    await help(project, first, 'awaiting_approval');
    await help(project, first, 'closed');
    expect(await project.files()).toContain('a');
    await expect(steward.explainTasks([first.id, 't-none'])).rejects.toThrow('no task has the id "t-none"');
  });
});

test('a digest tells what landed, what failed, what waits and what it cost, also to Slack', async () => {
  const project = await stack.project({ test: 'test ! -e bad' });
  const { steward } = project;
  const fixed = await project.submit({ bad: '', kept: '' }, { message: 'Mend <!channel>' });
  const lost = await project.submit({ bad: 'still' });
  await project.waitFor(lost, { mergeStatus: 'test_failed' });
  await steward.deferTask(lost.id, { reason: 'not\ntoday' });
  await scripted(project, { name: 'w' }, [
    { do: [{ run: 'rm bad' }, { usage: { inputTokens: 10, costUsd: 0.5 } }, release('w')] },
  ]);
  await project.waitFor(fixed, { resolution: 'merged' });
  for (const content of ['One', 'Two'])
    await steward.sendMessage({ channel: 'inbox', kind: 'blocker', content });
  await steward.pauseQueue();

  const digest = JSON.parse((await cliIn(project, 'digest', '--json')).stdout);

  const atLeast = { usd: 0.5, partial: true };
  expect(digest).toMatchObject({
    landed: [{ id: fixed.id, fixes: 1, cost: atLeast }],
    failed: [{ id: lost.id, kind: 'test_failed', status: 'deferred' }],
    cost: {
      perLanded: atLeast,
      agents: [{ agent: 'admin' }, { agent: 'w', landed: 0, spent: { usd: 0.5, partial: false } }],
    },
    omitted: [],
  });
  expect(digest.waiting.map(({ kind }) => kind)).toEqual(['queue_paused', 'deferred', 'message', 'message']);
  expect(await steward.getDigest({ since: new Date(), limit: 1, periodMs: 1000 })).toMatchObject({
    landed: [],
    failed: [],
    cost: { spent: { usd: 0 }, agents: [] },
    omitted: [{ kind: 'message', count: 1 }],
  });

  const texts: string[] = [];
  const slack = await webServer(async (request, response) => {
    texts.push(((await json(request)) as { text: string }).text);
    response.end();
  });
  const add = (...flags: string[]) =>
    cliIn(project, 'webhook', 'add', slack.url, '--format', 'slack', ...flags);
  expect(await add('--digest', '@daily', '--timezone', 'Berlin')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Europe/Berlin'),
  });
  const webhook = JSON.parse((await add('--digest', '@every 1s', '--json')).stdout);
  await until('the landing is posted', () => texts.join().includes('Mend &lt;!channel&gt;'));
  await steward.removeWebhook(webhook.id);
  slack.close();
  expect(webhook).toMatchObject({ channels: [], digest: '@every 1s', timezone: 'UTC' });
  expect(texts[0]).toContain(`It is deferred: not today. Next: steward task reopen ${lost.id}`);
});

test('a digest names the worker whose attempt failed, and not who made the task', async () => {
  const { steward, worker } = await stack.project();
  await worker('w', 'exit 1');
  await steward.createTask({ title: 'Fail' });
  const failed = async () => (await steward.getDigest()).failed;
  await until('an attempt has failed', async () => (await failed()).length > 0);
  await steward.stopAgent('w');
  await until('nobody holds it', async () => (await steward.listTasks({ assignee: 'w' })).length === 0);

  expect(await failed()).toMatchObject([{ agent: 'w', kind: 'attempt_failed' }]);
});

describe('a watch of events', () => {
  async function stored(steward: Steward, watch: EventWatch) {
    const events = [];
    for await (const event of steward.watchEvents({ ...watch, follow: false })) events.push(event);
    return events;
  }

  test("goes on from a cursor, with only its own project's public events", async () => {
    const [project, other] = [await stack.project(), await stack.project()];
    const { steward } = project;
    const [after, since] = [await steward.getEventCursor(), new Date()];
    await other.steward.createTask({ title: 'Theirs' });
    await steward.sendMessage({ channel: 'inbox', content: 'Fires an internal event' });
    const numbers = Array.from({ length: 250 }, (_, n) => String(n));
    await Promise.all(numbers.map((n) => steward.emitEvent({ type: 'custom.n', data: { n } })));
    await until('all are stored', async () => (await stored(steward, { after })).length >= numbers.length);

    const events = await stored(steward, { after });

    expect(events.map(({ data }) => data.n).sort()).toEqual(numbers.toSorted());
    expect(await stored(steward, { since, types: ['custom.*'] })).toEqual(events);
    expect(await stored(steward, { after, types: ['task_created'] })).toEqual([]);
    const watch = (...flags: string[]) => cliIn(project, 'event', 'watch', '--no-follow', '--json', ...flags);
    const lines = (await watch('--after', events[247]!.cursor)).stdout.trim().split('\n');
    expect(lines.map((line) => JSON.parse(line).id)).toEqual([events[248]!.id, events[249]!.id]);
    expect(await watch('--type', 'task_merge')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Did you mean "task_merged"?'),
    });
    await expect(stored(steward, { after: after.slice(1) })).rejects.toMatchObject({
      reason: 'cursor_malformed',
    });
    const stranger = stack.connect({ cluster: `${stack.cluster}-other` });
    await expect(stored(stranger, { after })).rejects.toMatchObject({ reason: 'cursor_foreign' });
    expect(await stored(stranger, { since })).toEqual([]);
  });

  test('ends when its token is revoked', async () => {
    const admin = stack.connect();
    const { id, token } = await admin.createToken({ role: 'reader' });
    const revoke = async () => {
      await admin.revokeToken(id);
    };

    const events = stack.connect({ token }).watchEvents({ types: ['custom.none'], onCursor: revoke });

    await expect(events[Symbol.asyncIterator]().next()).rejects.toMatchObject({
      name: 'UnauthenticatedError',
    });
  });
});
