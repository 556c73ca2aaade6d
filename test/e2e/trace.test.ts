import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { MongoClient } from 'mongodb';
import { startStack, until } from '../harness';
import { mcpOverHttp } from '../harness/mcp';

const spans = [];
const metrics = new Set();
const receiver = createServer((request, response) => {
  void json(request).then((body) => {
    for (const { scopeMetrics } of body.resourceMetrics ?? [])
      for (const { name } of scopeMetrics.flatMap((scope) => scope.metrics)) metrics.add(name);
    for (const { resource, scopeSpans } of body.resourceSpans ?? []) {
      const service = resource.attributes.find(({ key }) => key === 'service.name').value.stringValue;
      spans.push(...scopeSpans.flatMap((scope) => scope.spans.map((span) => ({ ...span, service }))));
    }
    response.end('{}');
  });
});
let stack;

beforeAll(async () => {
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${receiver.address().port}`,
    OTEL_BSP_SCHEDULE_DELAY: '100',
    OTEL_METRIC_EXPORT_INTERVAL: '500',
  };
  stack = await startStack({ split: true, env });
});

afterAll(async () => {
  await stack?.stop();
  receiver.close();
});

test('one trace follows a task from its creation to the push, across processes', async () => {
  const project = await stack.project({ test: 'echo "$API_KEY"' });
  await project.steward.setSecret({ name: 'API_KEY', value: 'a-secret-value', purposes: ['gate', 'agent'] });
  await project.worker('w', 'echo "$API_KEY"; echo a > a.txt');

  const created = await stack.cli(['task', 'create', '--title', 'Traced', '--json']);
  await project.waitFor(JSON.parse(created.stdout), { resolution: 'merged' });

  const wanted = [
    /CreateTask$/,
    /session/i,
    /FinishSession$/,
    /gate/i,
    /FinishGate$/,
    /^push$/,
    /MirrorService\/Land$/,
  ];
  const trace = await until('the whole trace has arrived', () => {
    const root = spans.find(({ name }) => name.endsWith('CreateTask'));
    const own = spans.filter(({ traceId }) => traceId === root.traceId);
    const linked = own.every(
      (span) => span === root || own.some(({ spanId }) => spanId === span.parentSpanId),
    );
    return linked && wanted.every((pattern) => own.some(({ name }) => pattern.test(name))) && own;
  });
  expect([...new Set(trace.map(({ service }) => service))].sort()).toEqual([
    'steward-agent-registry',
    'steward-git',
    'steward-memory',
    'steward-runner',
    'steward-task',
  ]);
  expect(await stack.logs()).toContain(trace[0].traceId);
  expect(JSON.stringify(spans) + (await stack.logs())).not.toContain('a-secret-value');
  await until('the metrics have come the same way', () => metrics.has('steward_time_to_land_seconds'));
});

test("an outside agent's claim takes two RPCs and three database operations", async () => {
  const { steward, id: project } = await stack.project();
  await steward.saveMemory({ kind: 'warning', title: 'Mind the tabs', content: 'Use spaces.' });
  const { token } = await stack.connect().createToken({ role: 'agent' });
  let traceId = '';
  const mcp = await mcpOverHttp(`http://${stack.address}/mcp`, token, (url, init) => {
    const headers = new Headers(init?.headers);
    if (traceId) headers.set('traceparent', `00-${traceId}-${'1'.repeat(16)}-01`);
    return fetch(url, { ...init, headers });
  });
  const mongo = new MongoClient(stack.servers.env.STEWARD_MONGODB_URL);
  const databases = ['task', 'memory', 'agent_registry'].map((name) => mongo.db(`steward_${name}`));

  async function claimOnce() {
    const first = await steward.createTask({ title: 'Fill the caches' });
    const task = await steward.createTask({ title: 'Count the calls' });
    await Promise.all(databases.map((db) => db.setProfilingLevel('all')));
    // The caches last two seconds, which a busy machine can spend between two rounds.
    await mcp.call('acs_claim_work', { project, agent_id: 'counter', task_id: first.id });
    traceId = randomBytes(16).toString('hex');
    const since = new Date();
    const { guidance } = await mcp.call('acs_claim_work', { project, agent_id: 'counter', task_id: task.id });
    const during = { ts: { $gte: since, $lte: new Date() } };
    const profiles = databases.map((db) => db.collection('system.profile').find(during).toArray());
    const operations = (await Promise.all(profiles))
      .flat()
      .map(({ command }) => JSON.stringify(command))
      .filter((text) => !text.includes('$pull') && (text.includes(project) || text.includes(task.id)));
    const rpcs = () =>
      spans
        .filter((span) => span.traceId === traceId && span.name.startsWith('steward.'))
        .map(({ name }) => name.split('/')[1]);
    await until('the spans have arrived', () =>
      ['ClaimTask', 'GuideTask'].every((it) => rpcs().includes(it)),
    );

    expect(guidance.warnings).toHaveLength(1);
    expect(rpcs().sort()).toEqual(['ClaimTask', 'GuideTask']);
    expect(operations).toHaveLength(3);
    return true;
  }

  // A claim may also be the one to fill a cache that all calls share, or meet a sweep.
  await until('a claim has done no more than its own work', claimOnce).finally(() =>
    Promise.all([mcp.close(), mongo.close()]),
  );
});
