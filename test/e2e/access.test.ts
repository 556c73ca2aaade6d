import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { createClient, openChannel } from '@steward/api';
import { MirrorServiceDefinition } from '@steward/api/internal/git/v1/mirror';
import { root, until, useStack } from '../harness';
import { allServices, isInternal } from '../harness/contracts';

const RUNNER_TOKEN = 'the-token-of-the-runners-of-this-test';
const stack = useStack({ env: { STEWARD_RUNNER_TOKEN: RUNNER_TOKEN } });

const services = (await allServices()).filter((service) => !isInternal(service));
const allMethods = services.flatMap((service) => Object.keys(service.methods));

/** Calls every public method, and gives each one's response or error by its name. */
async function callAll(options, requestFor = () => ({ project: 'no-such-project' })) {
  const channel = openChannel(stack.address);
  const outcomes = {};
  for (const service of services) {
    const client = createClient(service, channel, options);
    for (const name of Object.keys(service.methods)) {
      const result = client[name](requestFor(service.name, name));
      outcomes[name] = await (result[Symbol.asyncIterator]?.().next() ?? result).catch((error) => error);
    }
  }
  channel.close();
  return outcomes;
}

/** The methods that a token gets past authentication and its role with. */
async function allowedMethods(options) {
  const outcomes = await callAll(options);
  return allMethods.filter(
    (name) => !['UnauthenticatedError', 'PermissionDeniedError'].includes(outcomes[name].name),
  );
}

const reads = allMethods.filter(
  (name) =>
    /^(get|list|watch|read|search|find|load|build|export|explain)/.test(name) &&
    !['listTokens', 'listWebhooks'].includes(name),
);
const tokenWith = async (role, cluster?) => (await stack.connect({ cluster }).createToken({ role })).token;

describe('every public method', () => {
  test('refuses a missing or unknown token', async () => {
    expect(allMethods.length).toBeGreaterThan(100);
    expect(await allowedMethods({ token: '' })).toEqual([]);
    expect(await allowedMethods({ token: 'stw_unknown' })).toEqual([]);
  });

  test('lets a reader only read', async () => {
    expect(await allowedMethods({ token: await tokenWith('reader') })).toEqual(reads);
  });

  test('lets an agent create work and knowledge and act on its claims, and nothing more', async () => {
    const writes = (await allowedMethods({ token: await tokenWith('agent') })).filter(
      (name) => !reads.includes(name),
    );
    expect(writes.sort()).toEqual(
      [
        ...['createTask', 'importTasks', 'createPlan', 'submitBranches'],
        ...['uploadImportPart', 'importUploadedTasks'],
        ...['claimTask', 'renewClaim', 'updateTask', 'completeTask', 'handOffTask', 'submitReview'],
        ...['receiveTaskMessages'],
        ...['acquireLocks', 'releaseLocks', 'setPresence', 'createChannel', 'sendMessage', 'markChannelRead'],
        ...[
          'saveMemory',
          'updateMemory',
          'submitFeedback',
          'importMemories',
          'createDocument',
          'updateDocument',
        ],
        ...['reportError', 'investigateError', 'reportOutcome', 'emitEvent', 'deleteBranch'],
      ].sort(),
    );
  });

  test('lets an operator do all but manage tokens, in its own cluster only', async () => {
    const token = await tokenWith('operator');
    expect(await allowedMethods({ token })).toEqual(allMethods.filter((name) => !name.includes('Token')));
    expect(await allowedMethods({ token, cluster: 'other' })).toEqual([]);
  });
});

describe("a runner's token", () => {
  /** Calls every method of every service, public or internal, at the address that the service has logged. */
  async function admittedMethods() {
    const lines = (await stack.logs()).split('\n').filter((line) => line.includes('"started"'));
    const addresses = new Map(lines.map((line) => JSON.parse(line)).map((it) => [it.service, it.address]));
    const admitted: string[] = [];
    for (const service of await allServices()) {
      const owner = service.fullName.split('.').at(-3)!.replace('_', '-');
      const channel = openChannel(
        addresses.get({ status: 'task', removal: 'task', events: 'gateway' }[owner] ?? owner),
      );
      const client = createClient(service, channel, { token: RUNNER_TOKEN, cluster: 'empty' });
      for (const name of Object.keys(service.methods)) {
        const result = client[name]({ project: 'no-such-project' });
        const outcome = await (result[Symbol.asyncIterator]?.().next() ?? result).catch((error) => error);
        if (outcome.name !== 'PermissionDeniedError') admitted.push(`${service.name}.${name}`);
      }
      channel.close();
    }
    return admitted;
  }

  test("is admitted to the methods that the runner's code calls, and to no other", async () => {
    const read = (path: string) => readFileSync(join(root, path), 'utf8');
    const source = readdirSync(join(root, 'services/runner/src'), { recursive: true, encoding: 'utf8' })
      .filter((file) => /(?<!\.test)\.ts$/.test(file))
      .map((file) => read(`services/runner/src/${file}`))
      .join('');
    const peers = [...read('libs/service/src/rpc/peers.ts').matchAll(/(\w+): \[(\w+)Definition,/g)];
    const called = peers.flatMap(([, peer, service]) =>
      [
        ...source.matchAll(new RegExp(`(?:peers(?:\\(\\w+\\))?\\s*\\.|[^.\\w])${peer}\\s*\\.(\\w+)`, 'g')),
      ].map(([, method]) => `${service}.${method}`),
    );
    const methods = (await allServices()).flatMap((it) =>
      Object.keys(it.methods).map((name) => `${it.name}.${name}`),
    );
    const ofThePlumbing = [
      'ProjectService.getProject',
      'ProjectService.listProjects',
      'ProblemService.listProblems',
    ];

    const admitted = await admittedMethods();

    expect(admitted).toEqual(
      methods.filter(
        (it) => called.includes(it) || ofThePlumbing.includes(it) || it.startsWith('RunnerService.'),
      ),
    );
    expect(
      admitted.filter((it) => /Token|Secret|Webhook|\.(approve|create|update|set[A-Z])/.test(it)),
    ).toEqual([]);
  });

  test('cannot delete a branch whose work has not landed', async () => {
    const project = await stack.project({ test: 'test ! -e a.txt' });
    await project.worker('w', 'echo a > a.txt');
    const task = await project.steward.createTask({ title: 'fails' });
    await project.waitFor(task, { mergeStatus: 'test_failed' });
    await project.steward.cancelTask(task.id);
    const { name } = (await project.steward.listBranches()).find(({ taskId }) => taskId === task.id)!;

    await expect(
      stack.connect({ token: RUNNER_TOKEN, project: project.id }).deleteBranch(name),
    ).rejects.toThrow('has not landed');
  });

  test('pushes only to work refs', async () => {
    const project = await stack.project();
    const url = `http://runner:${RUNNER_TOKEN}@${stack.address}/git/default/${project.id}.git`;
    const push = (ref: string) => project.clone.git('push', url, `HEAD:${ref}`);

    await push('refs/steward/work/t-1/1');
    for (const ref of ['refs/heads/other', 'refs/tags/v1', 'refs/steward/unpushed/main'])
      await expect(push(ref)).rejects.toThrow('only refs/steward/work/<task>/<fence> can be pushed');
  });
});

describe("given another cluster's ids", () => {
  let ids;
  beforeAll(async () => {
    const project = await stack.project();
    const { steward } = project;
    await project.waitFor(await project.submit({ a: '' }), { resolution: 'merged' });
    await project.worker('w', 'true');
    await project.waitFor(await steward.createTask({ title: 'done' }), { resolution: 'done' });
    await steward.removeAgent('w');
    const task = await steward.claimTask({
      id: (await steward.createTask({ title: 'ours' })).id,
      agent: 'a',
    });
    const idOf = async (made) => (await made).id;
    ids = {
      project: project.id,
      task: task.id,
      pool: (await steward.setPool('ours', { maxSessions: 1 })).name,
      Plan: await idOf(steward.createPlan({ title: 'ours' })),
      Agent: await idOf(steward.getAgent('a')),
      Token: await idOf(steward.createToken({ role: 'reader' })),
      Memory: await idOf(steward.saveMemory({ kind: 'bug', title: 'ours', content: 'ours' })),
      Document: await idOf(steward.createDocument({ title: 'ours', content: 'ours' })),
      Error: await idOf(steward.reportError({ message: 'ours' })),
      Role: await idOf(steward.createRoleDefinition({ name: 'ours', role: 'worker' })),
      Message: await idOf(steward.sendMessage({ channel: 'inbox', content: 'ours' })),
      Webhook: await idOf(steward.addWebhook({ url: `http://${stack.address}/nowhere` })),
      Channel: await idOf(steward.getChannel('inbox')),
      Session: (await steward.listSessions())[0]!.id,
      Playbook: await idOf(steward.createPlaybook({ title: 'ours', content: '1. Run: `true`' })),
      Run: await idOf(steward.runSteward('r-steward-1')),
      Gate: (await steward.listGates())[0]!.id,
    };
  });

  test('every public method finds nothing', async () => {
    const valid = (service, method) => ({
      ...{
        project: ids.project,
        taskId: ids.task,
        ids: [ids.task],
        after: method.includes('Dependency') ? ids.task : undefined,
      },
      id: ids[/Gate|Webhook/.exec(method)?.[0] ?? service.replace('Service', '')] ?? ids.task,
      ...{
        agent: ids.Agent,
        document: ids.Document,
        definition: ids.Role,
        playbook: ids.Playbook,
        type: 'custom.x',
        outcome: 'done',
        channel: ids.Channel,
        sessionId: ids.Session,
      },
      ...{
        name: ids.pool,
        title: 'x',
        content: 'x',
        message: 'x',
        summary: 'x',
        reason: 'x',
        query: 'x',
        learnedForAgents: 'x',
        paths: ['x'],
        branches: ['x'],
      },
      ...{
        role: 'worker',
        verdict: 'approve',
        answer: 'yes',
        decision: 'later',
        schedule: '@daily',
        kind: service === 'MemoryService' ? 'bug' : undefined,
        costUsd: 1,
        sequence: 1,
      },
      ...{
        jsonLines: '{"title": "x"}',
        yaml: 'memories: []',
        url: `http://${stack.address}/`,
        value: 'x',
        purposes: ['gate'],
        branch: 'x',
      },
    });

    const outcomes = await callAll({ token: await tokenWith('admin', 'theirs') }, (service, method) =>
      /^(createProject|createToken|setPool)$/.test(method) ? {} : valid(service, method),
    );

    // These name no record, and so speak of the caller's own cluster.
    expect(
      Object.fromEntries(Object.entries(outcomes).filter(([, { name }]) => name !== 'NotFoundError')),
    ).toEqual({
      ...Object.fromEntries(
        ['createProject', 'createToken', 'setPool'].map((name) => [
          name,
          expect.objectContaining({ name: 'InvalidInputError' }),
        ]),
      ),
      reportOutcome: expect.objectContaining({ reason: 'not_in_run' }),
      listProjects: { projects: [] },
      listTokens: { tokens: [expect.objectContaining({ role: 'admin' })] },
      getCaller: expect.objectContaining({ role: 'admin', cluster: 'theirs' }),
      listPools: { pools: [] },
      getSearchStatus: { status: { mode: 'keyword', state: 'off', waiting: 0 } },
      explainSchedule: { nextTimes: expect.any(Array) },
      checkPlaybook: expect.objectContaining({ steps: [] }),
      getBuiltInPlaybooks: { playbooks: expect.any(Array) },
      listPausedAccounts: { accounts: [] },
      resumeAccounts: {},
    });
  });
});

test('a revoked token stops working', async () => {
  const admin = stack.connect();
  const { id, token } = await admin.createToken({ role: 'reader' });
  const reader = stack.connect({ token });
  await reader.listProjects();

  await admin.revokeToken(id);

  await until(
    'it is refused',
    () =>
      reader.listProjects().then(
        () => false,
        ({ name }) => name === 'UnauthenticatedError',
      ),
    5000,
  );
  expect((await admin.listTokens()).map((info) => info.id)).not.toContain(id);
});

test("the services' own methods cannot be reached through the gateway", async () => {
  const channel = openChannel(stack.address);
  const call = createClient(MirrorServiceDefinition, channel, { token: stack.token }).land({});

  await expect(call).rejects.toThrow("is not part of Steward's API");
  channel.close();
});

test('a second cluster lands its own work and sees nothing of the first', async () => {
  const ours = await stack.project();
  const theirs = await stack.project({ cluster: 'team-b' });
  const { id } = await ours.steward.createTask({ title: 'ours' });
  const { token } = await theirs.steward.createToken({ role: 'operator' });
  const them = stack.connect({ token });
  await theirs.worker('w', 'echo b > b.txt');

  await theirs.waitFor(await them.createTask({ title: 'theirs' }), { resolution: 'merged' });

  expect((await them.listProjects()).map(({ name }) => name)).toEqual([theirs.name]);
  for (const call of [
    them.getTask(id),
    them.cancelTask(id),
    them.claimTask({ id, agent: 'x' }),
    them.createTask({ title: 'x', after: [id] }),
  ].map((it) => it.catch((error) => error))) {
    expect(await call).toMatchObject({ name: 'NotFoundError' });
  }
  await expect(stack.connect({ token, project: ours.id }).listTasks()).rejects.toMatchObject({
    name: 'NotFoundError',
  });
});
