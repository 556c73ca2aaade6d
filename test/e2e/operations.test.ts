import { randomBytes } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { jetstreamManager } from '@nats-io/jetstream';
import { MongoClient } from 'mongodb';
import { until, useStack } from '../harness';
import { transcriptOf } from '../harness/agents';
import { command, customSteward, runNow } from '../harness/runs';
import { connectNats } from '../harness/nats';

const stack = useStack({
  env: {
    STEWARD_RATE_LIMIT: '40',
    STEWARD_MAX_PUSH_MB: '1',
    STEWARD_KEEP_TRANSCRIPTS: '1s',
    STEWARD_KEEP_LOGS: '1s',
    STEWARD_KEEP_EVENTS: '1h',
  },
});

async function restartWith(env: Record<string, string>) {
  await stack.processes.all!.stop();
  Object.assign(stack.processes.all!.env, env);
  await stack.start();
}

test('a token over its rate is refused by name, over gRPC and HTTP, while others and the health check go on', async () => {
  const { token } = await stack.connect().createToken({ role: 'reader' });
  const greedy = stack.connect({ token });
  const burst = <T>(call: () => Promise<T>) => Promise.all(Array.from({ length: 400 }, call));

  const error = await until('a call is refused', async () =>
    (
      await burst(() =>
        greedy.listProjects().then(
          () => undefined,
          (refusal) => refusal,
        ),
      )
    ).find(Boolean),
  );
  const response = await until('a request is refused', async () =>
    (
      await burst(() =>
        fetch(`http://${stack.address}/mcp`, {
          method: 'PUT',
          headers: { authorization: `Bearer ${token}` },
        }),
      )
    ).find(({ status }) => status === 429),
  );

  expect(error).toMatchObject({
    name: 'UnavailableError',
    reason: 'rate_limited',
    message: expect.stringContaining('40 a second'),
  });
  expect([response.headers.get('retry-after'), await response.text()]).toEqual(['1', `${error.message}\n`]);
  expect(await stack.connect().listProjects()).toEqual([]);
  expect((await fetch(`http://${stack.address}/healthz`)).status).toBe(200);
});

test("a push over the limit is refused, and a runner's snapshot is not", async () => {
  const project = await stack.project();
  const { id, fence } = await project.steward.claimTask({
    agent: 'a',
    id: (await project.steward.createTask({ title: 'Pushed' })).id,
  });
  const { url, headers } = await project.steward.getGitAccess();
  await project.clone.commit({ large: randomBytes(2 ** 24) });
  const login = Object.entries(headers).flatMap(([name, value]) => [
    '-c',
    `http.extraHeader=${name}: ${value}`,
  ]);

  const { stderr } = await project.clone.tryGit([
    ...login,
    'push',
    url,
    `HEAD:refs/steward/work/${id}/${fence}`,
  ]);

  expect(stderr).toContain('pack exceeds maximum allowed size');
  await project.worker('w', 'head -c 2097152 /dev/urandom > large');
  await project.waitFor(await project.steward.createTask({ title: 'Saved' }), { resolution: 'merged' });
});

test('old transcripts and logs give way to a notice, and their records stay', async () => {
  const project = await stack.project({ test: 'echo Tested' });
  await project.worker('w', 'echo Working; touch a');
  await customSteward(project, 'c', [command('echo Ran')]);
  const task = await project.waitFor(await project.steward.createTask({ title: 'Add a' }), {
    resolution: 'merged',
  });
  const { id } = await runNow(project, 'c');
  const notice = (setting: string) => `This was removed, as it is older than STEWARD_KEEP_${setting} allows.`;

  await until(
    'the transcript has gone',
    async () => (await transcriptOf(project, 'w')) === `${notice('TRANSCRIPTS')}\n`,
  );
  await until("the gate's log has gone", async () => (await project.gateLog(task)) === `${notice('LOGS')}\n`);
  await until(
    "the step's output has gone",
    async () => (await project.steward.getRun(id)).steps[0]!.output === notice('LOGS'),
  );
  expect(await project.steward.getRun(id)).toMatchObject({ status: 'completed', steps: [{ exitCode: 0 }] });
});

test("a change to the events' retention reaches the stream that exists", async () => {
  const nats = await connectNats(stack.servers);
  const seconds = async () =>
    (await (await jetstreamManager(nats)).streams.info('STEWARD_EVENTS')).config.max_age / 1e9;
  const before = await seconds();
  await restartWith({ STEWARD_KEEP_EVENTS: 'forever' });

  expect([before, await seconds()]).toEqual([3600, 0]);
  await nats.close();
});

test('the defaults spare open tasks and what was stored before them, which only a setting reaches', async () => {
  await restartWith({ STEWARD_KEEP_TRANSCRIPTS: '', STEWARD_KEEP_LOGS: '', STEWARD_RATE_LIMIT: '' });
  const project = await stack.project({ test: 'echo Tested' });
  const { steward } = project;
  await project.worker('w', 'echo Working; touch "$STEWARD_TASK_TITLE"');
  await customSteward(project, 'c', [command('echo Ran')]);
  const land = async (title: string) =>
    project.waitFor(await steward.createTask({ title }), { resolution: 'merged' });
  const [early, late, fresh] = [await land('Early'), await land('Late'), await land('Fresh')];
  await steward.pauseQueue();
  const open = await project.waitFor(await steward.createTask({ title: 'Open' }), { mergeStatus: 'pending' });
  const [manual, earlyRun, lateRun] = [
    await runNow(project, 'c'),
    await runNow(project, 'c'),
    await runNow(project, 'c'),
  ];
  await until(
    'all sessions have ended',
    async () => (await steward.listSessions({ running: true })).length === 0,
  );
  const error = await steward.reportError({ message: 'The cart is empty' });

  // The defaults began 300 days ago. What is early began before that, and all but the fresh ended 200 days ago.
  const mongo = new MongoClient(stack.servers.env.STEWARD_MONGODB_URL);
  const ago = (days: number) => new Date(Date.now() - days * 86_400_000);
  const set = (database: string, collection: string, filter: object, $set: object) =>
    mongo.db(`steward_${database}`).collection(collection).updateMany(filter, { $set });
  for (const database of ['task', 'agent_registry', 'memory'])
    await set(database, 'retention', {}, { since: ago(300) });
  for (const { id } of [early, late, open, manual, earlyRun, lateRun]) {
    const [began, ended] = [ago(id === early.id || id === earlyRun.id ? 301 : 201), ago(200)];
    const trigger = id === manual.id ? 'manual' : 'cron';
    await set('task', 'gates', { taskIds: id }, { startedAt: began, finishedAt: ended });
    await set('agent_registry', 'sessions', { taskId: id }, { reservedAt: began, endedAt: ended });
    await set(
      'agent_registry',
      'runs',
      { _id: id },
      { createdAt: began, endedAt: ended, 'trigger.type': trigger },
    );
  }
  await set(
    'memory',
    'errors',
    { _id: error.id },
    { status: 'resolved', firstSeenAt: ago(201), lastSeenAt: ago(200) },
  );
  await mongo.close();

  const textOf = async ({ id }) => {
    const [session] = await steward.listSessions({ taskId: id });
    let text = '';
    for await (const entry of steward.readTranscript(session!.id)) text += entry.text;
    return text;
  };
  const fateOf = (record: Promise<unknown>) =>
    record.then(
      () => 'kept',
      ({ reason }) => reason,
    );
  const expired = (task) =>
    until(`${task.title} expires`, async () =>
      [await textOf(task), await project.gateLog(task)].every((text) => text.startsWith('This was removed')),
    );
  await restartWith({});
  await expired(late);
  await until('the error expires', async () => (await fateOf(steward.getError(error.id))) === 'expired');
  await until('the output expires', async () =>
    (await steward.getRun(manual.id)).steps[0]!.output.includes('removed'),
  );
  await restartWith({});
  await until('the run expires', async () => (await fateOf(steward.getRun(lateRun.id))) === 'expired');

  for (const task of [early, fresh, open]) expect(await textOf(task)).toContain('Working');
  for (const task of [early, fresh]) expect(await project.gateLog(task)).toContain('Tested');
  expect((await steward.getRun(earlyRun.id)).steps[0]!.output).toContain('Ran');
  expect([await fateOf(steward.getRun(manual.id)), await fateOf(steward.getRun('run-none'))]).toEqual([
    'kept',
    'not_found',
  ]);

  await restartWith({ STEWARD_KEEP_TRANSCRIPTS: '90d', STEWARD_KEEP_LOGS: '30d' });
  await expired(early);
  for (const task of [fresh, open]) expect(await textOf(task)).toContain('Working');
}, 300_000);
