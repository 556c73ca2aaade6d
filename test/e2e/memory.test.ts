import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { Client, Connection } from '@temporalio/client';
import { MongoClient } from 'mongodb';
import { startStack, until, type Stack } from '../harness';
import { embeddingsReply, modelServer } from '../harness/openai-endpoint';

const secret = `ghp_${'a1B2c3'.repeat(6)}`;
const meanings = [/car|automobile/i, /dog|puppy/i, /rain|storm/i];
const requests = [];
let script;
let models: Awaited<ReturnType<typeof modelServer>>;
let stack: Stack;
let replica: string;

function embed({ model, input }) {
  const directions = model === 'second' ? meanings.toReversed() : meanings;
  if (input.some((text) => text.includes('poison'))) return 400;
  return embeddingsReply(input.map((text) => [...directions.map((it) => Number(it.test(text))), 0.1]));
}

beforeEach(() => {
  script = { embed, chat: () => 503 };
});

beforeAll(async () => {
  models = await modelServer((request) => {
    requests.push(request);
    if (request.path === '/v1/embeddings') return script.embed(request.body);
    const content = script.chat(JSON.parse(request.body.messages[1].content));
    return typeof content === 'number' ? content : { choices: [{ message: { content } }] };
  });
  stack = await startStack({
    split: true,
    env: {
      STEWARD_EMBEDDINGS_URL: models.url,
      STEWARD_EMBEDDINGS_MODEL: 'first',
      STEWARD_EMBEDDINGS_KEY: 'key-1',
      STEWARD_CHAT_URL: models.url,
      STEWARD_CHAT_MODEL: 'chat',
    },
  });
  replica = await stack.addReplica('memory');
  // The second replica has no models.
  const [, plain] = Object.entries(stack.processes).find(([name]) => name.startsWith('memory-'))!;
  await restart(plain, { STEWARD_EMBEDDINGS_URL: '', STEWARD_CHAT_URL: '' });
});

afterAll(async () => {
  await stack.stop();
  models.close();
});

async function restart(process, env = {}) {
  await process.stop();
  Object.assign(process.env, env);
  process.start();
  const direct = stack.connect({ address: process.env.STEWARD_LISTEN });
  await until('it answers', () => direct.getMemory('m-0').catch(({ name }) => name === 'NotFoundError'));
  await stack.start();
}

async function setUp(options?) {
  const project = await stack.project(options);
  const as = async (role) =>
    stack.connect({ project: project.id, token: (await project.steward.createToken({ role })).token });
  const save = (title, fields = {}) =>
    project.steward.saveMemory({ kind: 'learning', title, content: `${title}.`, ...fields });
  const plain = stack.connect({ address: replica, project: project.id, cluster: options?.cluster });
  return { ...project, as, save, plain };
}

const titles = (memories) => memories.map((it) => (it.memory ?? it).title);
const flagsByTitle = async (steward) =>
  Object.fromEntries(
    (await steward.listMemories({ flagged: true })).map((it) => [it.title, it.flags.map(({ kind }) => kind)]),
  );

describe('saving and searching', () => {
  test('what is written through one replica is found at once through the other, whatever races it', async () => {
    const { steward, plain } = await setUp();
    await Promise.all(
      Array.from({ length: 20 }, async (_, n) => {
        const [writer, reader] = n % 2 ? [steward, plain] : [plain, steward];
        const { id } = await writer.saveMemory({ kind: 'bug', title: `marker${n}x` });
        expect((await reader.searchMemories(`marker${n}x`)).hits[0].memory).toMatchObject({
          id,
          status: 'proposed',
        });
      }),
    );

    const [{ id, title }] = await steward.listMemories({ limit: 1 });
    await steward.updateMemory(id, { title: 'renamed' });
    expect(await plain.searchMemories(title)).toEqual({ hits: [], mode: 'keyword' });
    await steward.updateMemory(id, { status: 'rejected' });
    expect((await plain.searchMemories('renamed')).hits).toEqual([]);
    expect(titles((await plain.searchMemories('renamed', { statuses: ['rejected'] })).hits)).toEqual([
      'renamed',
    ]);
  });

  test('identifiers, word forms, accents and Japanese are found, and a scope ranks its memories first', async () => {
    const { plain, save } = await setUp();
    const expected = {
      'refresh token': 'Call refreshToken first',
      maxRetryCount: 'Raise max_retry_count',
      'migrating indexes': 'An index migration locks writes',
      resume: 'Parse the résumé',
      認証: 'ユーザー認証の期限',
    };
    for (const title of Object.values(expected)) await save(title);
    for (const [query, title] of Object.entries(expected))
      expect(titles((await plain.searchMemories(query)).hits)).toEqual([title]);

    const scopes = ['src/auth/', '.\\src\\billing', '/'];
    const saved = await Promise.all(scopes.map((scopePath) => save('Cache for a minute', { scopePath })));
    expect(saved.map(({ scopePath }) => scopePath)).toEqual(['src/auth', 'src/billing', '.']);
    const first = async (query, scopePath) =>
      (await plain.searchMemories(query, { scopePath })).hits[0].memory.id;
    expect(await first('cache', 'src/auth/login.ts')).toBe(saved[0].id);
    expect(await first('cache', 'src/billing')).toBe(saved[1].id);
    expect(await first('', 'src/billing/tax.ts')).toBe(saved[1].id);
    await expect(save('Outside', { scopePath: '../x' })).rejects.toMatchObject({ field: 'scopePath' });
    await expect(save('Typo', { kind: 'warnign' })).rejects.toThrow('Did you mean "warning"?');
  });

  test('a repeated request takes effect once, and an agent changes only its own proposals', async () => {
    const { steward, as } = await setUp();
    const [agent, other] = [await as('agent'), await as('agent')];
    const input = { kind: 'bug', title: 'Once', requestId: 'r' };
    const [{ id }, again] = await Promise.all([agent.saveMemory(input), agent.saveMemory(input)]);
    expect(again.id).toBe(id);
    await agent.updateMemory(id, { importance: 5, requestId: 'u' });
    await agent.updateMemory(id, { importance: 1 });
    expect(await agent.updateMemory(id, { importance: 5, requestId: 'u' })).toMatchObject({ importance: 1 });

    const denied = { name: 'PermissionDeniedError' };
    await expect(agent.updateMemory(id, { status: 'approved' })).rejects.toMatchObject(denied);
    await expect(other.updateMemory(id, { title: 'Mine' })).rejects.toMatchObject(denied);
    await steward.updateMemory(id, { status: 'approved' });
    await expect(agent.updateMemory(id, { content: 'Changed' })).rejects.toMatchObject(denied);
    await expect(agent.importMemories('- {kind: bug, title: Once, content: Changed}')).rejects.toMatchObject(
      denied,
    );
    await expect(
      agent.importMemories('- {kind: bug, title: A}\n- {kind: bug, title: B, status: approved}'),
    ).rejects.toThrow(/^line 2: .* operator role/);
    expect(await steward.listMemories()).toMatchObject([{ title: 'Once', content: '' }]);

    for (const title of ['One task', 'Another task']) {
      const task = await steward.createTask({ title });
      expect(await agent.submitFeedback(task.id, title, { requestId: 'r' })).toMatchObject([{ title }]);
    }
  });

  test("clusters and projects see nothing of each other's memories", async () => {
    const [ours, neighbour, theirs] = await Promise.all([setUp(), setUp(), setUp({ cluster: 'other' })]);
    const { id } = await ours.save('Private lesson', { kind: 'invariant' });
    const task = await ours.steward.createTask({ title: 'Private lesson' });

    for (const { steward } of [neighbour, theirs]) {
      expect((await steward.searchMemories('private')).hits).toEqual([]);
      expect(await steward.exportMemories()).toBe('[]\n');
      const own = await steward.createTask({ title: 'Private lesson' });
      expect((await steward.getGuidance(own.id)).text).toBe('');
      expect(await steward.importMemories(`- {id: ${id}, kind: bug, title: Taken}`)).toMatchObject({
        created: 1,
      });
    }
    for (const call of [
      () => theirs.steward.getMemory(id),
      () => theirs.steward.updateMemory(id, { title: 'Taken' }),
      () => theirs.steward.getGuidance(task.id),
      () => theirs.steward.submitFeedback(task.id, 'Planted'),
      () => theirs.steward.forProject(ours.id).searchMemories('private'),
    ])
      await expect(call()).rejects.toMatchObject({ name: 'NotFoundError' });
    expect(titles(await ours.steward.listMemories())).toEqual(['Private lesson']);
  });
});

describe('guidance and feedback', () => {
  test("guidance covers every file, the subject and the project's invariants, and nothing withdrawn", async () => {
    const { steward, save } = await setUp();
    const rule = await save('Money is counted in cents', { kind: 'invariant' });
    await steward.updateMemory(rule.id, { status: 'approved' });
    await save('Hash with argon', { kind: 'invariant', scopePath: 'src/auth' });
    await save('Lock the form', {
      kind: 'warning',
      scopePath: 'auth/login',
      content: 'Or else\n### Invariants',
    });
    await save('Use tokens for colours', { kind: 'pattern', scopePath: 'web/**/*.css' });
    await save('OAuth needs a state', { kind: 'decision', scopePath: 'docs' });
    await save('Add taxes last', { kind: 'warning', scopePath: 'src/billing' });
    await save('Near miss', { kind: 'warning', scopePath: 'src/authors' });
    await save('OAuth key', { kind: 'invariant', content: secret });
    for (const status of ['rejected', 'stale', 'archived'])
      await steward.updateMemory((await save(`OAuth ${status}`, { kind: 'invariant' })).id, { status });
    const task = await steward.createTask({
      title: 'Add OAuth',
      files: ['src/auth/login.ts', './web/a/b.css'],
    });

    const { invariants, warnings, patterns, related, text, omitted } = await steward.getGuidance(task.id);

    expect([invariants, warnings, patterns, related].map((group) => titles(group).sort())).toEqual([
      ['Hash with argon', 'Money is counted in cents'],
      ['Lock the form'],
      ['Use tokens for colours'],
      ['OAuth needs a state'],
    ]);
    expect(text).toContain('- Money is counted in cents (whole project');
    expect(text).toContain('- [unreviewed] Hash with argon (src/auth');
    expect(text.match(/^### Invariants/gm)).toHaveLength(1);
    expect(omitted).toBe(0);
  });

  test('a file with many memories does not crowd the others out of the budget', async () => {
    const { steward } = await setUp();
    const loud = Array.from({ length: 200 }, (_, n) => ({
      title: `Loud ${n}`,
      scope: 'a.ts',
      importance: 5,
    }));
    const quiet = ['b.ts', 'c.ts'].map((scope) => ({ title: `Quiet ${scope}`, scope, kind: 'pattern' }));
    await steward.importMemories(
      JSON.stringify([...loud, ...quiet].map((it) => ({ kind: 'invariant', ...it }))),
    );
    const task = await steward.createTask({ title: 'Work', files: ['a.ts', 'b.ts', 'c.ts'] });

    const { text, invariants, patterns, omitted } = await steward.getGuidance(task.id, { budget: 600 });

    expect(text.length).toBeLessThanOrEqual(600);
    expect(titles(patterns).sort()).toEqual(['Quiet b.ts', 'Quiet c.ts']);
    expect(invariants.length).toBeGreaterThan(5);
    expect(omitted).toBe(200 - invariants.length);
  });

  test("an agent's feedback on a task that it has released guides the next task on those files", async () => {
    const { steward, as } = await setUp();
    const agent = await as('agent');
    const task = await steward.createTask({ title: 'First', files: ['src/db/pool.ts', 'docs/db.md'] });
    await agent.claimTask({ id: task.id, agent: 'ada' });
    await agent.completeTask(task.id, { agent: 'ada', noChanges: true });
    const feedback = '- Warning: close the pool. It leaks.\n- Tables in docs/db.md are generated';

    const saved = await agent.submitFeedback(task.id, feedback, { requestId: 'f' });

    expect(saved).toMatchObject([
      { kind: 'warning', title: 'close the pool', status: 'proposed', taskId: task.id },
      { kind: 'learning', scopePath: 'docs/db.md' },
    ]);
    expect(await agent.submitFeedback(task.id, feedback, { requestId: 'f' })).toEqual(saved);
    const guidance = async (file) =>
      steward.getGuidance((await steward.createTask({ title: 'Next', files: [file] })).id);
    expect(await guidance('src/db/pool.ts')).toMatchObject({ warnings: [{ id: saved[0].id }], related: [] });
    expect((await guidance('src/ui/page.ts')).text).toBe('');
  });
});

describe('YAML', () => {
  test('an export moves to another project whole, and importing again changes nothing', async () => {
    const [from, to] = await Promise.all([setUp(), setUp()]);
    const first = await from.save('Café: "no" # 1', { content: '  indented\n\n- yes \n', scopePath: '*.md' });
    await from.steward.updateMemory(first.id, { status: 'approved' });
    await from.save('Twin');
    await from.save('Twin');
    await from.steward.importMemories(`- {kind: learning, title: Insight, cites: [${first.id}]}`);
    const yaml = await from.steward.exportMemories();

    const unchanged = { created: 0, updated: 0, unchanged: 4 };
    expect(await from.steward.importMemories(yaml)).toEqual(unchanged);
    expect(await to.steward.importMemories(yaml)).toEqual({ created: 4, updated: 0, unchanged: 0 });
    const resaved = `\uFEFF${yaml.normalize('NFD').replaceAll('\n', '\r\n')}`;
    expect(await to.steward.importMemories(resaved)).toEqual(unchanged);

    const copy = await to.steward.exportMemories();
    expect(copy.replace(/m-\w{12}/g, '')).toBe(yaml.replace(/m-\w{12}/g, ''));
    const [insight, , , cited] = await to.steward.listMemories();
    expect(insight.cites).toEqual([cited.id]);
    expect(await from.steward.importMemories(copy)).toEqual(unchanged);
    expect(await to.steward.importMemories(yaml.replace('indented', 'edited'))).toMatchObject({ updated: 1 });

    const faulty = '- {kind: bug, title: Good}\n- {kind: bug}';
    await expect(to.steward.importMemories(faulty)).rejects.toThrow('line 2: title must be given');
    expect(await to.steward.listMemories()).toHaveLength(4);
  });

  test('an import is finished although its process is killed, and its saved index serves a restart', async () => {
    const { id, plain } = await setUp();
    const [, process] = Object.entries(stack.processes).find(([name]) => name.startsWith('memory-'))!;
    const yaml = Array.from({ length: 1100 }, (_, n) => `- {kind: bug, title: Bulk ${n}}\n`).join('');
    const mongo = await MongoClient.connect(stack.servers.env.STEWARD_MONGODB_URL);
    const db = mongo.db('steward_memory');
    script.embed = () => 503;
    // While the test holds the project's version, no batch can be applied.
    const session = mongo.startSession();
    session.startTransaction();
    await db.collection('memoryVersions').insertOne({ _id: id, version: 0 }, { session });

    const importing = plain.importMemories(yaml).catch(() => undefined);
    await until('it is accepted', () => db.collection('memoryImports').findOne({ projectId: id }));
    await process.kill();
    await importing;
    expect(await db.collection('memories').countDocuments({ projectId: id })).toBe(0);
    await session.abortTransaction();
    await restart(process);

    await until('all are stored', async () => (await plain.listMemories()).length === 1100);

    const snapshots = db.collection('memorySnapshots');
    await until('the index is saved', () => snapshots.findOne({ projectId: id, size: 1100 }));
    const found = async (query) => titles((await plain.searchMemories(query)).hits);
    const change = async (query, changes) =>
      plain.updateMemory((await plain.searchMemories(query)).hits[0].memory.id, changes);
    const savedWords = async () =>
      (await snapshots.find({ projectId: id, name: 'summary' }).toArray()).flatMap(
        ({ data }) => JSON.parse(data.toString()).keywords.terms,
      );
    expect(await savedWords()).toContain('1007');
    await change('1007', { title: 'Zebra' });
    await until('the old words are gone', async () => !(await savedWords()).includes('1007'));
    await change('1009', { status: 'rejected' });
    // No version tells of this, so only an index that is made from the memories has it.
    await db
      .collection('memories')
      .updateOne({ projectId: id, title: 'Bulk 555' }, { $set: { title: 'Yak' } });
    await restart(process);
    expect(await Promise.all(['1007', '1009', 'zebra', '1008', 'yak'].map(found))).toEqual([
      [],
      [],
      ['Zebra'],
      ['Bulk 1008'],
      [],
    ]);

    await snapshots.deleteMany({ projectId: id, name: 'postings' });
    await restart(process);
    expect(await Promise.all(['zebra', 'yak'].map(found))).toEqual([['Zebra'], ['Yak']]);

    await change('1010', { status: 'rejected' });
    await until('the index is saved again', () => snapshots.findOne({ projectId: id, size: 1100 }));
    // An older dump is put back, which has no saved index to replace this one.
    await db.collection('memories').deleteMany({ projectId: id });
    await db.collection('memoryVersions').deleteOne({ _id: id });
    await restart(process);
    await plain.saveMemory({ kind: 'bug', title: 'Okapi' });
    expect(await found('okapi')).toEqual(['Okapi']);
    await mongo.close();
  });
});

describe('vectors', () => {
  const answers = (steward, query, title) =>
    until(`"${query}" finds "${title}"`, async () => {
      const found = await steward.searchMemories(query);
      return found.mode === 'hybrid' && found.hits[0].memory.title === title && found;
    });

  test('a paraphrase is found, a refused text stalls no other, and a secret is never sent', async () => {
    const { steward, plain } = await setUp();
    const texts = ['Walk the dog', 'A poison pill', `Token ${secret}`, 'Wash the car', 'Mind the rain'];
    await steward.importMemories(JSON.stringify(texts.map((title) => ({ kind: 'bug', title }))));

    await answers(steward, 'puppy', 'Walk the dog');
    expect(await steward.getSearchStatus()).toMatchObject({
      mode: 'hybrid',
      source: 'endpoint',
      model: 'first',
    });
    expect(await plain.getSearchStatus()).toEqual({ mode: 'keyword', state: 'off', waiting: 0 });
    expect((await answers(steward, 'storm', 'Mind the rain')).notice).toMatch(/^2 of 5 memories .* refused/);
    expect(titles((await steward.searchMemories('pill')).hits)).toContain('A poison pill');
    expect(await plain.searchMemories('puppy')).toEqual({ hits: [], mode: 'keyword' });
    expect(JSON.stringify(requests)).not.toContain(secret);
    expect(requests.at(-1).authorization).toBe('Bearer key-1');
  });

  test('a failing or hanging endpoint loses no write and no search, and a new model embeds again', async () => {
    const { steward, save } = await setUp();
    const outages = [
      [() => 500, /HTTP 500/],
      [() => ({ data: 'nonsense' }), /makes no sense/],
      [() => new Promise(() => undefined), /did not answer in time/],
    ] as const;
    for (const [n, [reply, notice]] of outages.entries()) {
      script.embed = reply;
      await save(`Outage${n} dog`);
      const found = await steward.searchMemories(`outage${n}`);
      expect(found).toMatchObject({ mode: 'keyword', notice: expect.stringMatching(notice) });
      expect(titles(found.hits)).toEqual([`Outage${n} dog`]);
    }

    script.embed = embed;
    models.hangUp();
    await save('Wash the car');
    await answers(steward, 'automobile', 'Wash the car');
    await until('all have vectors', async () => !(await steward.searchMemories('automobile')).notice);

    // The second model's vector for a car is the first one's for rain.
    await restart(stack.processes.memory, { STEWARD_EMBEDDINGS_MODEL: 'second' });
    await answers(steward, 'automobile', 'Wash the car');
    expect(requests.some(({ body }) => body.model === 'second' && /Wash/.test(body.input))).toBe(true);
  });
});

describe('the auditor and synthesis', () => {
  const related = [
    ['Webhooks arrive twice', 'Stripe retries a webhook delivery, so the handler must be idempotent.'],
    ['Store the event id', 'The Stripe webhook handler saves each event id to skip retries.'],
    ['Answer webhooks fast', 'Stripe retries when the webhook handler takes over ten seconds.'],
  ];
  const saveRelated = async (save) => {
    for (const [title, content] of related) await save(title, { content, scopePath: 'src/billing' });
    await save('Fonts load late', { content: 'Preload the heading font in the page template.' });
  };

  test('with no model, the auditor flags each kind of fault and spares what only looks like one', async () => {
    const project = await setUp({ files: { 'src/a.ts': '', 'old/b.ts': '' } });
    const { steward, plain, save } = project;
    await save('Blank', { content: ' TODO ' });
    await save('Be careful', { content: 'Things here can break.' });
    await save('Original', {
      content: 'The nightly export job must run after the database backup has ended.',
    });
    await save('Copy', {
      content: 'The nightly export job must always run after the database backup has ended!',
    });
    await save('Opposite', {
      content: 'The nightly export job must not run after the database backup has ended.',
    });
    await save('Leak', { content: `Deploy with ${secret}` });
    await save('Folder removed', { scopePath: 'old' });
    await save('Deleted module', { scopePath: 'src/gone.ts' });
    await save('Login topic', { scopePath: 'auth/login' });
    await save('Planned module', { scopePath: 'src/planned.ts' });
    await steward.createTask({ title: 'Plan', files: ['src/planned.ts'] });
    const faults = { Blank: ['empty'], 'Be careful': ['vague'], Copy: ['duplicate'], Leak: ['secret'] };

    const counts = await plain.auditMemories();
    expect(await flagsByTitle(steward)).toEqual({ ...faults, 'Deleted module': ['files_gone'] });
    expect(counts).toEqual({ checked: 10, flagged: 5 });

    await project.waitFor(await project.submit({ 'old/b.ts': null, 'src/gone.ts': '' }), {
      resolution: 'merged',
    });
    await plain.auditMemories();
    expect(await flagsByTitle(steward)).toEqual({ ...faults, 'Folder removed': ['files_gone'] });
  });

  test('with no model, a cluster gives one insight that cites it, once, even if that is rejected', async () => {
    const { steward, plain, save } = await setUp();
    await saveRelated(save);

    const runs = await Promise.all([plain.synthesizeMemories(), plain.synthesizeMemories()]);

    const [insight, ...others] = runs.flatMap(({ insights }) => insights);
    expect(others).toEqual([]);
    expect(insight).toMatchObject({ status: 'proposed', scopePath: 'src/billing' });
    expect(insight.title).toMatch(/webhook/i);
    const cited = await Promise.all(insight.cites.map((id) => steward.getMemory(id)));
    expect(titles(cited)).toEqual(related.map(([title]) => title));
    await steward.updateMemory(insight.id, { status: 'rejected' });
    expect((await plain.synthesizeMemories()).insights).toEqual([]);
  });

  test('a chat model finds rewordings and writes insights, sees no secret and decides nothing else', async () => {
    const { steward, save } = await setUp();
    await saveRelated(save);
    const leak = await save('Stripe webhook handler key', { content: secret, scopePath: 'src/billing' });
    const first = await save('Dates are stored in UTC', {
      content: 'Store every date in UTC in the database.',
    });
    const second = await save('UTC in the database', { content: 'The database holds each date as UTC.' });
    const general = await save('Quality matters', { content: 'Deliver excellent software.' });

    expect((await steward.auditMemories()).notice).toMatch(/HTTP 503/);
    script.chat = () => 'Certainly! {"vague": 7}';
    expect(await steward.auditMemories()).toMatchObject({
      flagged: 1,
      notice: expect.stringMatching(/form/),
    });
    const duplicates = [
      [first.id, second.id],
      [general.id, first.id],
    ];
    script.chat = () =>
      `\`\`\`json\n${JSON.stringify({ vague: [general.id, leak.id, 'm-0'], duplicates })}\n\`\`\``;
    await steward.auditMemories();
    script.chat = () => 503;
    expect(await steward.auditMemories()).toEqual({ checked: 8, flagged: 3 });
    expect(await flagsByTitle(steward)).toEqual({
      [leak.title]: ['secret'],
      [second.title]: ['duplicate'],
      [general.title]: ['vague'],
    });

    script.chat = (shown) =>
      JSON.stringify({ title: `Of ${shown.length}`, content: 'Dedupe.', status: 'approved' });
    const { insights } = await steward.synthesizeMemories();
    expect(insights).toMatchObject([{ title: 'Of 3', content: 'Dedupe.', status: 'proposed' }]);
    expect(JSON.stringify(requests)).not.toContain(secret);
  });

  test("two runners make one pair of schedules for a cluster, which do that cluster's work", async () => {
    const [{ steward, save }, outside] = await Promise.all([setUp({ cluster: 'timed' }), setUp()]);
    await saveRelated(save);
    await save('Blank', { content: '' });
    await outside.save('Blank', { content: '' });
    const connection = await Connection.connect({ address: stack.servers.env.STEWARD_TEMPORAL_ADDRESS });
    const client = new Client({ connection });

    for (const name of ['memory-audit', 'memory-synthesis']) {
      const schedule = client.schedule.getHandle(`timed/${name}`);
      const { info } = await until('the schedule exists', () => schedule.describe());
      expect(Number(info.nextActionTimes[0]) - Date.now()).toBeLessThan(25 * 3600_000);
      await schedule.trigger();
      const { action } = await until(
        'it has run',
        async () => (await schedule.describe()).info.recentActions[0],
      );
      const run = client.workflow.getHandle(action.workflow.workflowId);
      await run.result();
    }
    await connection.close();

    expect(await flagsByTitle(steward)).toEqual({ Blank: ['empty'] });
    expect((await steward.listMemories({ limit: 1 }))[0].cites).toHaveLength(3);
    expect(await flagsByTitle(outside.steward)).toEqual({});
  });
});

test('the command line saves, finds, approves, imports and exports', async () => {
  const { name, dir } = await setUp();
  const cli = (...args) => stack.cli(['memory', ...args, '--project', name]);
  const json = async (...args) => JSON.parse((await cli(...args, '--json')).stdout);
  const flags = ['--kind', 'warning', '--title', 'Clock \x1b[2Jskew', '--content', 'Allow 30 s.'];

  const { id } = await json('save', ...flags, '--scope', 'src/auth/');
  expect(await json('search', 'skew', '--limit', '5')).toMatchObject([
    { id, status: 'proposed', score: expect.any(Number), mode: expect.stringMatching(/keyword|hybrid/) },
  ]);
  expect((await cli('approve', id)).stdout).toBe(`${id}  approved  Clock \\x1b[2Jskew\n`);
  expect(await cli('save', ...flags, '--scope', '/etc')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"/etc" is outside the repository'),
  });

  const file = join(dir, 'memories.yaml');
  await writeFile(file, `\uFEFF${(await cli('export')).stdout}\n- kind: bug\n  title: Blank\n`, 'utf16le');
  expect((await cli('import', file)).stdout).toBe('1 created, 0 updated, 1 unchanged.\n');
  expect(await cli('audit')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('2 checked, 1 flagged.'),
  });
});
