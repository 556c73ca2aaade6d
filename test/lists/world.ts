import fc from 'fast-check';
import { waitFor, type Stack, type TestProject } from '../harness';
import type { useDatabase } from '../harness/database';
import { command, cron, customSteward, runNow, waitingAt } from '../harness/runs';

export type Collections = ReturnType<typeof useDatabase>;
export type World = Awaited<ReturnType<typeof buildWorld>>;

export const SEED = Number(process.env.STEWARD_TEST_SEED ?? 1);
export const DAY_MS = 24 * 3600_000;
export const EPOCH = Date.UTC(2025, 0, 1);
export const ledgerStates = ['done', 'proposed', 'wont-fix', 'proposed', 'deferred', 'proposed', 'done'];

const pick = fc.constantFrom;
const draw = <T>(shape: Record<keyof T, fc.Arbitrary<unknown>>, numRuns: number) =>
  fc.sample(fc.record(shape), { seed: SEED, numRuns }) as T[];
/** Takes the values in turn, so that each occurs whatever the seed. */
const nth = <T>(values: T[], n: number) => values[n % values.length]!;

/**
 * The project that is asked about, another of its cluster, and one of its name in another cluster.
 * All three have records of every kind, under the same names.
 */
export async function buildWorld(stack: Stack, collection: Collections) {
  const build = async (name: string, cluster: string, size: number) => {
    const rows = ledgerStates.map(
      (state, n) => `| c-0000000${n} | ${cluster}/${name}/${n}.js | | high | Unused. | ${state} | Why |`,
    );
    const ledger = [
      '| id | path | symbol | confidence | evidence | state | reason |',
      '|---'.repeat(7) + '|',
    ];
    const files = { '.steward/backlog.md': [...ledger, ...rows].join('\n'), [`${cluster}-${name}`]: '' };
    const project = { ...(await stack.project({ name, cluster, files })), cluster };
    await project.steward.removeAgent('r-steward-1');
    const [work, run] = await Promise.all([addWork(project), addRuns(project), addKnowledge(project, size)]);
    const backlog = await addTasks(project, collection, size);
    await collection('task', 'tasks').updateOne({ _id: backlog.twins[1] }, { $set: { runId: run } });
    await collection('task', 'testHistories').insertMany(
      [2, 1, 20, undefined].map((days, n) => ({
        _id: `${project.id}/${n}`,
        ...{ cluster, projectId: project.id, target: 'main', name: `${cluster} ${name} ${n}`, file: 'a.js' },
        ...(days && {
          flakes: [{ gateId: 'g-1', at: new Date(Date.now() - days * DAY_MS) }],
          mendTaskId: backlog.held[0],
        }),
      })),
    );
    await addSettings(project, stack);
    await addReports(project, collection, work.session, [backlog.held[0]!, work.landed]);
    return { ...project, ...work, ...backlog, run };
  };
  const projects = await Promise.all([
    build('shop', 'default', 30),
    build('blog', 'default', 10),
    build('shop', 'other', 10),
  ]);
  return { ours: projects[0], sibling: projects[1], projects, collection };
}

/** Gates and sessions that have ended, and one of each that is held. */
async function addWork(project: TestProject) {
  const { steward } = project;
  const landed = await project.waitFor(await project.submit({ a: '' }), { resolution: 'merged' });
  await project.setGate(waitFor('end'));
  await project.worker('quick', 'touch "$STEWARD_TASK_ID"');
  const queued = await project.waitFor(await steward.createTask({ title: 'Queued' }), {
    mergeStatus: 'testing',
  });
  await steward.updateAgent('quick', { maxConcurrentTasks: 0 });
  await project.worker('slow', `touch "$SCRATCH/working.reached"; ${waitFor('end')}`);
  const running = await steward.createTask({ title: 'Running' });
  await project.reached('working');
  const [session] = await steward.listSessions({ taskId: running.id });
  return { landed: landed.id, queued: queued.id, running: running.id, session: session!.id };
}

async function addRuns(project: TestProject) {
  const { steward } = project;
  await customSteward(project, 'brief', [command('true')], { triggers: [cron('0 0 1 1 *')] });
  await customSteward(project, 'long', [command(`touch "$SCRATCH/run.reached"; ${waitFor('end')}`)]);
  await runNow(project, 'brief');
  const { id } = await steward.runSteward('long');
  await project.reached('run');
  await steward.cancelRun((await steward.runSteward('long')).id);
  await steward.runSteward('long');
  await customSteward(project, 'asking', ['Ask: Go on?']);
  await waitingAt(project, (await steward.runSteward('asking')).id, 1);
  return id;
}

/** Both workers are busy or disabled by now, so these stay as they are left. */
async function addTasks({ steward }: TestProject, collection: Collections, size: number) {
  const tasks = collection('task', 'tasks');
  const plans = [
    await steward.createPlan({ title: 'Active', description: 'Long' }),
    await steward.createPlan({ title: 'Draft', draft: true }),
  ].map(({ id }) => id);
  const held: string[] = [];
  const drawn = draw<{ priority: number; tags: string[]; words: string[]; planId?: string }>(
    {
      priority: fc.integer({ min: 1, max: 5 }),
      tags: fc.subarray(['api', 'ui']),
      words: fc.subarray(['Cart', 'café', 'a.c', 'abc']),
      planId: pick(plans[0], undefined),
    },
    size,
  );
  for (const [n, { words, ...fields }] of drawn.entries()) {
    const fate = nth(['left', 'right', 'done', 'open', 'draft', 'cancelled', 'deferred', 'blocked'], n);
    const { id } = await steward.createTask({
      ...fields,
      title: [`Task ${n}`, ...words].join(' '),
      description: 'Long',
      ...(fate === 'draft' && { planId: plans[1] }),
      ...(fate === 'blocked' && { after: [held[0]!] }),
    });
    if (fate === 'left' || fate === 'right') {
      held.push((await steward.claimTask({ id, agent: fate })).id);
      await steward.acquireLocks(id, [`${fate}/${n}.ts`, `both/${n}/a.ts`, `both/${n}/b.ts`]);
    } else if (fate === 'done') {
      await steward.claimTask({ id, agent: 'left' });
      await steward.acquireLocks(id, [`both/${n}/freed.ts`]);
      await steward.completeTask(id, { noChanges: true });
    } else if (fate === 'cancelled') await steward.cancelTask(id);
    else if (fate === 'deferred') await steward.deferTask(id);
  }
  const twin = { title: 'Rotate signing certificates', files: ['keys/a.pem'] };
  const twins = [
    await steward.createTask(twin),
    await steward.createTask({ title: twin.title }),
    await steward.createTask({ title: 'Unrelated', files: twin.files }),
    await steward.closeTask((await steward.createTask(twin)).id),
  ].map(({ id }) => id);

  // What only chance or a crash would leave: a reviewer, closings in one millisecond, and half of an import.
  await tasks.updateOne({ _id: held[1] }, { $set: { reviewer: 'left' } });
  const { _id, projectId, ...copy } = (await tasks.findOne({ _id: twins[0] }))!;
  await tasks.updateMany({ projectId, resolution: 'cancelled' }, { $set: { closedAt: new Date(EPOCH) } });
  const hidden = { staged: true, ready: false, importId: 'im-killed', requests: undefined, outbox: [] };
  await tasks.insertOne({ ...copy, ...hidden, projectId, _id: `${_id}x`, assignee: 'left', tags: ['api'] });
  return { plans, held, twins };
}

async function addKnowledge({ steward, id }: TestProject, size: number) {
  const drawn = draw<{ kind: string; scopePath: string; word: string }>(
    {
      kind: pick('bug', 'warning', 'pattern'),
      scopePath: pick('src/cart', 'docs'),
      word: pick('walrus', 'heron'),
    },
    size / 2,
  );
  await steward.createChannel('general');
  for (const [n, { word, ...fields }] of drawn.entries()) {
    // The third holds what looks like a secret, and so is flagged.
    const content = n === 2 ? `AKIA${'Q7'.repeat(8)}` : 'Mind it.';
    const memory = await steward.saveMemory({ ...fields, title: `The ${word} ${n}`, content });
    await steward.updateMemory(memory.id, { status: nth(['approved', 'proposed', 'rejected'], n) });

    const document = await steward.createDocument({
      title: `Page ${n}`,
      category: nth(['spec', 'runbook'], n),
      content: 'Empty',
    });
    await steward.updateDocument(document.id, { content: `The ${word}`, archived: n % 3 === 2 });

    const error = await steward.reportError({
      message: `${'abcdefghijklmnopqrstuvwxyz'[n]!.repeat(3)}z broke`,
    });
    if (n % 3 === 1) await steward.acknowledgeError(error.id);
    if (n % 3 === 2) await steward.resolveError(error.id);

    await steward.sendMessage({
      channel: nth(['general', 'general', 'inbox'], n),
      content: `${word} in ${id}`,
    });
  }
}

async function addSettings({ steward, id }: TestProject, stack: Stack) {
  await steward.registerAgent({ name: 'director', role: 'director' });
  await steward.createRoleDefinition({ name: 'careful', role: 'worker' });
  await steward.setSecret({ name: `OF_${id.replace(/\W/g, '_')}`, value: 'hidden', purposes: ['gate'] });
  await steward.setBudget({ costUsd: 1000 });
  await steward.setBudget({ agent: 'slow', costUsd: 100 });
  await steward.setPool(id, { maxSessions: 1 });
  await steward.createChannel(`of-${id}`);
  await steward.addWebhook({ url: `http://${stack.address}/nowhere` });
  await steward.createToken({ role: 'reader' });
  await steward.revokeToken((await steward.createToken({ role: 'reader' })).id);
  await steward.removePlaybook(
    (await steward.createPlaybook({ title: 'Gone', content: '1. Run: `true`' })).id,
  );
  await steward.updatePlaybook('Playbook of brief', { tags: ['changed'] });
}

/** What models' programs report. Each use is another power of two, so a sum tells which were counted. */
async function addReports(
  { id: projectId, cluster }: TestProject & { cluster: string },
  collection: Collections,
  sessionId: string,
  taskIds: string[],
) {
  const scope = { cluster, projectId, sessionId };
  const uses = Array.from({ length: 12 }, (_, n) => ({
    ...scope,
    _id: `${projectId}/${n}`,
    agent: nth(['quick', 'slow'], n),
    taskId: nth([...taskIds, undefined], n),
    at: new Date(EPOCH + (n % 5) * DAY_MS),
    inputTokens: 2 ** n,
    outputTokens: 0,
    costUsd: 0,
  }));
  await collection('agent-registry', 'usage').insertMany(uses);

  const [past, future] = [new Date(EPOCH), new Date(Date.now() + DAY_MS)];
  const question = {
    ...scope,
    agent: 'slow',
    kind: 'run',
    description: 'ls',
    status: 'pending',
    expiresAt: future,
  };
  await collection('agent-registry', 'questions').insertMany(
    [{}, { status: 'allowed' }, { expiresAt: past }, { sessionId: 'ended' }].map((change, n) => ({
      ...question,
      ...change,
      _id: `${projectId}/${n}`,
    })),
  );
  await collection('agent-registry', 'pauses').insertMany(
    [past, future].map((until, n) => {
      const _id = `${projectId}/${n}`;
      return { _id, cluster, provider: 'codex', reason: 'usage_limit', detail: _id, until, outbox: [] };
    }),
  );
}
