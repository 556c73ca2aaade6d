import { beforeAll, describe, expect, test } from '@jest/globals';
import { createClient, openChannel } from '@steward/api';
import { MirrorServiceDefinition } from '@steward/api/internal/git/v1/mirror';
import { until, useStack } from '../harness';
import { allServices, isInternal } from '../harness/contracts';

const stack = useStack();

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
        ...['claimTask', 'renewClaim', 'updateTask', 'completeTask', 'handOffTask', 'submitReview'],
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
        query: 'x',
        learnedForAgents: 'x',
        paths: ['x'],
        branches: ['x'],
      },
      ...{
        role: 'worker',
        verdict: 'approve',
        answer: 'yes',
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
      listPools: { pools: [] },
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
