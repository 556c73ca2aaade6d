import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { request, type IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { RELATED_TASK_META_KEY, SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/sdk/types.js';
import { cleanEnv, root, run, until, useStack, type TestProject } from '../harness';
import { mcpOverHttp, mcpOverStdio, saveAtomically, webServer, type McpClient } from '../harness/mcp';

const toolsDir = mkdtempSync(join(tmpdir(), 'steward-tools-'));
const stack = useStack({
  split: true,
  env: { STEWARD_TOOLS_DIR: toolsDir, TRACKER_TOKEN: 'tracker-secret' },
});
const tracker = await webServer(({ url, headers }, response) => {
  response.writeHead(url === '/fails' ? 500 : 200, { 'content-type': 'application/json' });
  response.end(
    JSON.stringify({ url, key: headers.authorization, knows: headers.authorization === 'tracker-secret' }),
  );
});
const bridged = (name, role = 'agent', path = '/') => `
  - name: ${name}
    description: Asks the tracker.
    role: ${role}
    handler:
      type: http
      url: ${tracker.url}${path}
      headers: { Authorization: '\${env.TRACKER_TOKEN}' }`;
writeFileSync(
  join(toolsDir, 'tracker.yaml'),
  `tools:${bridged('ask_tracker')}${bridged('purge', 'operator')}`,
);

let shop: TestProject;
const open: McpClient[] = [];
beforeAll(async () => void (shop = await stack.project()));
afterEach(() => Promise.all(open.splice(0).map((client) => client.close())));
afterAll(() => {
  tracker.close();
  rmSync(toolsDir, { recursive: true });
});

const tokenFor = async (role, cluster?) => (await stack.connect({ cluster }).createToken({ role })).token;
const urlOf = (query = `project=${shop.name}`) => `http://${stack.address}/mcp?${query}`;

async function kept(connecting: Promise<McpClient>) {
  open.push(await connecting);
  return connecting;
}
const connectAs = async (role = 'agent', url = urlOf()) => kept(mcpOverHttp(url, await tokenFor(role)));

async function claimNew(mcp: McpClient, agent_id, title = `work of ${agent_id}`) {
  const { task_id } = await mcp.call('acs_create_work', { agent_id, title });
  await mcp.call('acs_claim_work', { agent_id, task_id });
  return { agent_id, task_id };
}

/** The six steps, and then what they left for the next agent. */
async function workCycle(mcp: McpClient, agent_id) {
  const file_path = `src/${agent_id}/login.ts`;
  const work = { agent_id, title: `Add OAuth to ${agent_id}`, file_paths: [file_path] };
  const created = await mcp.call('acs_create_work', work);
  const { task_id } = created;
  expect(created).toEqual({ task_id, status: 'todo', similar_tasks: expect.any(Array) });

  const claimed = await mcp.call('acs_claim_work', { agent_id, task_id });
  expect(claimed).toMatchObject({ task_id, status: 'in_progress', locked_by: agent_id, guidance: {} });
  expect(Date.parse(claimed.auto_release_at)).toBeGreaterThan(Date.now() + 5 * 60_000);

  const lock = await mcp.call('acs_lock_file', { agent_id, task_id, file_path });
  expect(lock).toEqual({ file_path, task_id, locked_by: agent_id, auto_release_at: expect.any(String) });

  const memory = {
    kind: 'warning',
    title: 'Tokens expire',
    content: 'Refresh first.',
    scope_path: file_path,
  };
  const saved = await mcp.call('acs_save_memory', memory);
  expect(saved).toEqual({ memory_id: expect.any(String), status: 'proposed' });

  const released = await mcp.call('acs_release_work', { agent_id, task_id });
  expect(released).toEqual({ task_id, status: 'done', feedback_prompt: expect.stringContaining('feedback') });
  expect(await shop.steward.listLocks({ taskId: task_id })).toEqual([]);

  const learned_for_agents = `- The ${agent_id} callback needs a state parameter\n- Mock the ${agent_id} provider`;
  const { memory_ids } = await mcp.call('acs_submit_task_feedback', { task_id, learned_for_agents });
  expect(memory_ids).toHaveLength(2);

  const next = await mcp.call('acs_create_work', work);
  const { guidance } = await mcp.call('acs_claim_work', { agent_id, task_id: next.task_id });
  expect(guidance.warnings).toContainEqual({ ...memory, ...saved });
}

describe('the work cycle', () => {
  test('runs over HTTP, on two gateways in turn', async () => {
    const gateways = [stack.address, await stack.addReplica('gateway')];
    let turn = 0;
    const inTurn = (url, init) => fetch(String(url).replace(stack.address, gateways[turn++ % 2]!), init);

    await workCycle(await kept(mcpOverHttp(urlOf(), await tokenFor('agent'), inTurn)), 'http');
  });

  test('shows similar work, and a repeated request creates one task', async () => {
    const mcp = await connectAs();
    const first = { agent_id: 'twin', title: 'Paginate the invoices', file_paths: ['billing/list.ts'] };
    const { task_id } = await mcp.call('acs_create_work', { ...first, request_id: 'once' });

    const again = await mcp.call('acs_create_work', { ...first, request_id: 'once' });
    const other = await mcp.call('acs_create_work', { ...first, title: 'Paginate invoices', plan_id: null });

    expect(again).toMatchObject({ task_id, similar_tasks: [] });
    expect(other.similar_tasks).toMatchObject([{ task_id, status: 'todo', shared_files: first.file_paths }]);
    for (const differing of [{ agent_id: 'sibling' }, { title: 'Export the invoices' }]) {
      const reused = await mcp.call('acs_create_work', { ...first, ...differing, request_id: 'once' });
      expect(reused.task_id).not.toBe(task_id);
    }
  });

  test('a refused lock says who holds it, and takes none of its set', async () => {
    const [ann, bob] = [await connectAs(), await connectAs()];
    const [anns, bobs] = [await claimNew(ann, 'ann'), await claimNew(bob, 'bob')];
    await ann.call('acs_lock_file', { ...anns, file_path: 'api/**' });
    const wanted = { ...bobs, file_paths: ['docs/a.md', 'api/a.ts'] };

    expect(await bob.refusal('acs_lock_file', wanted)).toMatchObject({
      reason: 'locked',
      file_path: 'api/**',
      locked_by: 'ann',
      task_id: anns.task_id,
      auto_release_at: expect.any(String),
    });
    expect(await shop.steward.listLocks({ taskId: bobs.task_id })).toEqual([]);

    for (const empty of [{ file_path: '' }, { file_paths: [] }]) {
      expect(await ann.refusal('acs_unlock_file', { ...anns, ...empty })).toMatchObject({
        reason: 'invalid_input',
        field: Object.keys(empty)[0],
      });
    }
    expect(await ann.call('acs_unlock_file', anns)).toMatchObject({ unlocked: ['api/**'] });
    expect((await bob.call('acs_lock_file', wanted)).file_paths.sort()).toEqual(['api/a.ts', 'docs/a.md']);
    expect(await bob.refusal('acs_lock_file', { ...bobs, file_path: '../x' })).toMatchObject({
      reason: 'invalid_input',
      field: 'file_path',
    });
  });

  test('a second token cannot act under a name that is held', async () => {
    const [holder, other] = [await connectAs(), await connectAs()];
    const claim = await claimNew(holder, 'held');
    const { task_id } = await other.call('acs_create_work', { agent_id: 'other', title: 'Something else' });
    const agent_id = 'held';

    for (const [tool, args] of Object.entries({
      acs_create_work: { agent_id, title: 'In their name' },
      acs_claim_work: { agent_id, task_id },
      acs_set_presence: { agent_id, purpose: 'idle' },
      acs_send_message: { agent_id, channel: 'inbox', content: 'In their name' },
      acs_read_messages: { agent_id },
    }))
      expect([tool, await other.refusal(tool, args)]).toMatchObject([tool, { reason: 'name_taken' }]);
    await other.refusal('acs_lock_file', { ...claim, file_path: 'held.ts' });
    await other.refusal('acs_release_work', claim);
    expect(await holder.call('acs_get_work', claim)).toMatchObject({ locked_by: 'held' });
  });

  test('any call keeps a claim and its locks, and silence ends them', async () => {
    const project = await stack.project({ leaseMs: 2000 });
    const calls = {
      reading: 'acs_list_work',
      starting: 'acs_get_started',
      bridging: 'ask_tracker',
      silent: '',
    };
    const agents = await Promise.all(
      Object.entries(calls).map(async ([name, tool]) => {
        const mcp = await connectAs(tool ? 'agent' : 'operator', urlOf(`project=${project.id}`));
        const claim = await claimNew(mcp, name);
        await mcp.call('acs_lock_file', { ...claim, file_path: name });
        return { mcp, tool, ...claim };
      }),
    );
    const silent = agents.pop()!;
    const outlived = Date.now() + 3000;

    await until('the silent agent has lost its claim', async () => {
      await Promise.all(agents.map(({ mcp, tool }) => mcp.call(tool)));
      // An operator who reads and names no agent is only watching.
      await silent.mcp.call('acs_list_work');
      return Date.now() > outlived && (await project.steward.getTask(silent.task_id)).status === 'open';
    });

    expect((await project.steward.listLocks()).map(({ path }) => path)).toEqual([
      'bridging',
      'reading',
      'starting',
    ]);
    for (const { task_id } of agents)
      expect(await project.steward.getTask(task_id)).toMatchObject({ status: 'in_progress', fence: 1 });
  });

  test('a planned task is handed off, taken as the next one, and lands from a branch', async () => {
    const project = await stack.project();
    const mcp = await connectAs('agent', urlOf(''));
    const as = (agent_id, args = {}) => ({ agent_id, project: project.name, ...args });
    const { plan_id } = await mcp.call('acs_create_plan', as('lead', { title: 'Checkout' }));
    const { task_id } = await mcp.call(
      'acs_create_work',
      as('lead', { title: 'Cart', plan_id, priority: 1 }),
    );
    await mcp.call('acs_create_work', as('lead', { title: 'Pay', plan_id, after: [task_id] }));

    expect((await mcp.call('acs_get_started')).projects).toContain(project.name);
    expect(await mcp.call('acs_list_work', as('lead', { status: 'ready' }))).toMatchObject({
      tasks: [{ task_id }],
    });
    const { next_cursor: cursor } = await mcp.call('acs_list_work', as('lead', { limit: 1 }));
    expect((await mcp.call('acs_list_work', as('lead', { cursor }))).tasks).toMatchObject([
      { blocked_by: [task_id] },
    ]);

    expect(await mcp.refusal('acs_claim_work', as('first', { task_id, project: shop.name }))).toMatchObject({
      reason: 'invalid_input',
      field: 'task_id',
    });
    await mcp.call('acs_claim_work', as('first'));
    expect((await mcp.call('acs_get_started', as('first'))).your_tasks).toMatchObject([{ task_id }]);
    expect(await mcp.refusal('acs_claim_work', as('second'))).toMatchObject({ reason: 'nothing_ready' });
    await mcp.call('acs_handoff_work', as('first', { task_id, message: 'Tax is left' }));
    expect((await mcp.call('acs_claim_work', as('second'))).notes).toMatchObject([
      { message: 'Tax is left' },
    ]);

    const branch = await project.pushBranch({ 'cart.js': '' });
    const released = await mcp.call(
      'acs_release_work',
      as('second', { task_id, branch, summary: 'With tax' }),
    );
    expect(released.status).toBe('in_review');
    await project.waitFor({ id: task_id }, { resolution: 'merged', summary: 'With tax' });
  });

  test("a session's token acts under its agent's name", async () => {
    const project = await stack.project();
    await project.worker(
      'w-1',
      'echo "$STEWARD_TOKEN" > "$SCRATCH/token"; until [ -e "$SCRATCH/end" ]; do sleep 0.05; done',
    );
    const { id: task_id } = await project.steward.createTask({ title: 'In a session' });
    const token = await until('it runs', async () => (await project.scratchLines('token'))[0]);
    const mcp = await kept(mcpOverHttp(urlOf(`project=${project.id}`), token));

    const unnamed = await mcp.call('acs_lock_file', { task_id, file_path: 'a.ts' });
    const misnamed = await mcp.call('acs_lock_file', { agent_id: 'me', task_id, file_path: 'b.ts' });

    expect([unnamed.locked_by, misnamed.locked_by]).toEqual(['w-1', 'w-1']);
    expect((await mcp.call('acs_release_work', { task_id })).notice).toContain('when you end your turn');
    await project.release('end');
    await project.waitFor({ id: task_id }, { resolution: 'done' });
  });
});

describe('the other tools', () => {
  test('share presence and messages', async () => {
    const named = await stack.connect().createToken({ role: 'agent', name: 'dan' });
    const [cat, dan] = [await connectAs(), await kept(mcpOverHttp(urlOf(), named.token))];
    await cat.call('acs_set_presence', { agent_id: 'cat', purpose: 'Fixing login', component: 'auth' });
    expect((await dan.call('acs_list_presence')).agents).toContainEqual(
      expect.objectContaining({ agent_id: 'cat', purpose: 'Fixing login', component: 'auth' }),
    );

    const read = (mcp, agent_id) => mcp.call('acs_read_messages', { agent_id });
    await dan.call('acs_send_message', { agent_id: 'dan', channel: '@cat', content: 'Done with auth?' });
    expect((await read(cat, 'cat')).messages).toMatchObject([{ sender: 'dan', content: 'Done with auth?' }]);
    expect((await read(cat, 'cat')).messages).toEqual([]);
    await cat.call('acs_send_message', { agent_id: 'cat', channel: '@dan', content: 'Yes' });
    expect((await read(dan, 'dan')).messages).toMatchObject([{ sender: 'cat', content: 'Yes' }]);
    expect((await read(dan, 'dan')).messages).toEqual([]);
  });

  test('share documents, memories and errors', async () => {
    const token = await tokenFor('agent');
    const mcp = await kept(mcpOverHttp(urlOf(`project=${shop.name}&agent=scribe`), token));
    const runbook = { title: 'Deploying', content: 'Run the canary first.' };
    await mcp.call('acs_save_document', runbook);
    const edit = { ...runbook, content: 'Run the canary twice.', base_version: 1 };

    expect((await mcp.refusal('acs_save_document', runbook)).error).toContain('base_version');
    expect(await mcp.call('acs_save_document', edit)).toMatchObject({ version: 2 });
    expect(await mcp.refusal('acs_save_document', { ...edit, content: 'Stale' })).toMatchObject({
      reason: 'version_changed',
    });
    const [hit] = (await mcp.call('acs_search_documents', { query: 'canary' })).documents;
    expect((await mcp.call('acs_get_document', { document: hit.document_id })).content).toBe(edit.content);

    const { memory_id } = await mcp.call('acs_save_memory', { kind: 'bug', ...runbook });
    expect(await mcp.call('acs_search_memories', { query: 'canary' })).toMatchObject({
      memories: [{ memory_id, status: 'proposed' }],
      mode: 'keyword',
    });

    const leak = { kind: 'bug', title: 'The canary', content: 'The canary password is hunter22' };
    expect((await mcp.call('acs_save_memory', leak)).notice).toContain('seems to hold a password');
    for (const client of [mcp, await connectAs('admin')]) {
      const { memories } = await client.call('acs_search_memories', { query: 'canary password', limit: 1 });
      expect(memories).toMatchObject([{ memory_id }]);
    }
    expect((await stack.connect({ token, project: shop.id }).searchMemories('canary')).hits).toHaveLength(1);
    expect((await shop.steward.searchMemories('canary')).hits).toHaveLength(2);

    const { error_id } = await mcp.call('acs_report_error', { message: 'disk full' });
    expect([
      (await shop.steward.getMemory(memory_id)).createdBy,
      (await shop.steward.getDocument(hit.document_id, { version: 1 })).updatedBy,
      (await shop.steward.getDocument(hit.document_id)).updatedBy,
      (await shop.steward.getError(error_id)).occurrences[0].by,
    ]).toEqual(Array(4).fill('scribe'));
    expect(await mcp.call('acs_report_error', { message: 'disk full' })).toMatchObject({ count: 2 });
  });
});

/** A bare request, as `fetch` cannot set Host. */
function exchange(body, headers = {}, url = urlOf()) {
  const usual = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  return new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method: 'POST', agent: false, headers: { ...usual, ...headers } }, resolve)
      .on('error', reject)
      .end(typeof body === 'string' ? body : JSON.stringify({ jsonrpc: '2.0', id: 1, ...body }));
  });
}
const post = async (body, headers?, url?) => (await exchange(body, headers, url)).resume().statusCode;

test("a call that takes the shortcut is answered as the SDK's transport would", async () => {
  const authorization = `Bearer ${await tokenFor('reader')}`;
  const task_id = (await shop.steward.closeTask((await shop.steward.createTask({ title: 'Tidy' })).id)).id;
  const good = { name: 'acs_get_work', arguments: { task_id } };
  const call = (params, rest = {}) => ({ method: 'tools/call', params, ...rest });
  const cases = [
    ...[...SUPPORTED_PROTOCOL_VERSIONS, '1999-01-01'].map((it) => [
      call(good),
      { 'mcp-protocol-version': it },
    ]),
    [call(good), { accept: 'application/json' }],
    [call(good), { 'content-type': 'text/plain' }],
    ...['a', 0, 1.5, null].map((id) => [call(good, { id })]),
    ...[undefined, null, [], { task_id: 1 }, { task_id: 't-none' }].map((it) => [
      call({ ...good, arguments: it }),
    ]),
    ...[{ progressToken: 1, other: 1 }, { progressToken: {} }, { [RELATED_TASK_META_KEY]: 1 }].map(
      (_meta) => [call({ ...good, _meta })],
    ),
    ...['acs_create_work', 'no_such_tool'].map((name) => [call({ name })]),
    ...['', '{', 'null', `\uFEFF${JSON.stringify({ jsonrpc: '2.0', id: 1, ...call(good) })}`].map((it) => [
      it,
    ]),
  ];
  async function answer(body, headers) {
    const response = await exchange(body, { authorization, ...headers });
    return {
      body,
      status: response.statusCode,
      type: response.headers['content-type'],
      answer: await json(response),
    };
  }

  expect((await answer(call(good), {})).answer).toMatchObject({ result: { structuredContent: { task_id } } });
  // A body of unknown length is left to the SDK.
  for (const [body, headers = {}] of cases)
    expect(await answer(body, headers)).toEqual(
      await answer(body, { ...headers, 'transfer-encoding': 'chunked' }),
    );
});

describe('access', () => {
  test('every tool refuses no token, a role that is too low and another cluster', async () => {
    const [agent, reader, admin] = [await connectAs(), await connectAs('reader'), await connectAs('admin')];
    const { task_id } = await claimNew(agent, 'insider');
    const foreignToken = await tokenFor('operator', 'team-b');
    const foreigner = await kept(mcpOverHttp(urlOf(`project=${shop.id}`), foreignToken));
    const travelling = await connectAs('admin', urlOf(`project=${shop.id}&cluster=team-b`));
    const { tools } = await admin.client.listTools();
    const readers = [
      'get_document',
      'get_started',
      'get_work',
      'list_presence',
      'list_work',
      'search_documents',
      'search_memories',
    ].map((name) => `acs_${name}`);

    expect(tools).toHaveLength(26);
    expect((await reader.toolNames()).sort()).toEqual(readers);
    expect(await agent.toolNames()).toEqual(tools.map(({ name }) => name).filter((name) => name !== 'purge'));
    expect(await agent.refusal('purge')).toMatchObject({ reason: 'permission_denied' });

    for (const { name, inputSchema } of tools) {
      const values = { task_id, kind: 'bug', channel: 'inbox', verdict: 'approve', outcome: 'done' };
      const args = Object.fromEntries(inputSchema.required!.map((key) => [key, values[key] ?? 'x']));
      if (name === 'acs_lock_file') args.file_path = 'x';
      const call = { method: 'tools/call', params: { name, arguments: args } };
      const reasonFor = async (mcp) => (await mcp.refusal(name, args)).reason;
      const ours = name.startsWith('acs_');

      expect({
        name,
        noToken: await post(call),
        unknownToken: await post(call, { authorization: 'Bearer stw_unknown' }),
        pickedCluster: await post(call, {
          authorization: `Bearer ${foreignToken}`,
          'steward-cluster': 'default',
        }),
        reader: readers.includes(name) || (await reasonFor(reader)),
        otherCluster: ours && [await reasonFor(foreigner), await reasonFor(travelling)],
      }).toEqual({
        name,
        noToken: 401,
        unknownToken: 401,
        pickedCluster: 403,
        reader: readers.includes(name) || 'permission_denied',
        otherCluster: ours && Array(2).fill(name === 'acs_report_outcome' ? 'not_in_run' : 'not_found'),
      });
    }
  });

  test('a revoked token stops working', async () => {
    const { id, token } = await stack.connect().createToken({ role: 'agent' });
    const ping = () => post({ method: 'ping' }, { authorization: `Bearer ${token}` });
    expect(await ping()).toBe(200);

    await stack.connect().revokeToken(id);

    await until('it is refused', async () => (await ping()) === 401, 20_000);
  });

  test('a foreign Host or Origin, and a body that is malformed or too large, are refused', async () => {
    const authorization = `Bearer ${await tokenFor('reader')}`;
    const ping = { method: 'ping' };

    expect([
      await post(ping, { authorization, origin: 'http://localhost:6274' }),
      await post(ping, { authorization, origin: 'https://page.example' }),
      await post(ping, { authorization, origin: 'null' }),
      await post(ping, { authorization, host: 'page.example' }),
      await post('{', { authorization }),
      await post('{', { authorization, 'content-length': 9 * 2 ** 20 }),
    ]).toEqual([200, 403, 403, 403, 400, 413]);
  });
});

describe("an operator's tools", () => {
  test('call an endpoint with a key that the agent never sees', async () => {
    expect(await (await connectAs()).call('ask_tracker')).toEqual({
      status: 200,
      body: { url: '/', key: '***', knows: true },
    });
  });

  test('reload, and a broken file is reported while the last good set serves', async () => {
    const mcp = await connectAs();
    const file = join(toolsDir, 'live.yaml');
    const status = async () => JSON.parse((await stack.cli(['status', '--json'])).stdout);

    await saveAtomically(file, `tools:${bridged('first')}`);
    await until('the client is told', () => mcp.heard.changes === 1);
    expect(await mcp.toolNames()).toContain('first');

    await saveAtomically(file, `tools:${bridged('second', 'boss')}`);
    const problem = `${file}:4: role must be one of`;
    await until('it is logged', async () => (await stack.logs()).includes(problem));
    expect(
      await until('status tells', () => status().then((it) => it.warnings.length > 0 && it)),
    ).toMatchObject({
      healthy: true,
      mcpUrl: `http://${stack.address}/mcp`,
      warnings: [expect.stringContaining('live.yaml:4')],
    });
    expect(await stack.cli(['mcp', 'check', toolsDir])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining(problem),
    });
    await mcp.call('first');

    // As a ConfigMap is mounted: each file is a link through `..data`, and only that link is swapped.
    for (const version of ['second', 'third']) {
      mkdirSync(join(toolsDir, `..${version}`));
      writeFileSync(join(toolsDir, `..${version}`, 'live.yaml'), `tools:${bridged(version)}`);
      const link = (target, path) => {
        symlinkSync(target, `${path}~`);
        renameSync(`${path}~`, path);
      };
      link(`..${version}`, join(toolsDir, '..data'));
      if (version === 'second') link('..data/live.yaml', file);
      await until(`${version} serves`, async () => (await mcp.toolNames()).includes(version));
    }
    await until('the client is told of each', () => mcp.heard.changes === 3);
    await expect(mcp.call('first')).rejects.toThrow('no tool is called "first"');
  });
});

test('the conformance suite passes wherever it applies', async () => {
  const schemaTool = `
    input:
      $schema: https://json-schema.org/draft/2020-12/schema
      $defs: { address: { type: object, properties: { city: { type: string } } } }
      properties: { address: { $ref: '#/$defs/address' } }`;
  const fixtures = [
    bridged('test_simple_text'),
    bridged('test_error_handling', 'agent', '/fails'),
    bridged('json_schema_2020_12_tool') + schemaTool,
  ];
  await saveAtomically(join(toolsDir, 'conformance.yaml'), `tools:${fixtures.join('')}`);
  const mcp = await connectAs();
  await until('its tools serve', async () => (await mcp.toolNames()).includes('test_simple_text'));
  // The suite cannot send a token. This adds one, and passes on all else, Host and Origin too.
  const authorization = `Bearer ${await tokenFor('agent')}`;
  const proxy = await webServer((incoming, response) => {
    const headers = { ...incoming.headers, authorization };
    const outgoing = request(urlOf(), { method: incoming.method, headers }, (answer) => {
      response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
      answer.pipe(response);
    });
    response.on('close', () => outgoing.destroy());
    incoming.pipe(outgoing.on('error', () => response.destroy()));
  });
  const results = join(stack.dir, 'conformance');

  const args = ['server', '--url', `${proxy.url}/mcp`, '--suite', 'all', '--output-dir', results];
  await run(process.execPath, [join(root, 'test/harness/conformance.js'), ...args], {
    env: cleanEnv(stack.dir),
  });
  proxy.close();

  const passed = readdirSync(results)
    .filter((folder) =>
      JSON.parse(readFileSync(join(results, folder, 'checks.json'), 'utf8')).every(
        ({ status }) => status === 'SUCCESS',
      ),
    )
    .map((folder) => folder.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, ''));
  expect(passed.sort()).toEqual([
    'dns-rebinding-protection',
    'json-schema-2020-12',
    'ping',
    'server-initialize',
    'tools-call-error',
    'tools-call-simple-text',
    'tools-list',
  ]);
});

describe('steward mcp', () => {
  /** A home that points at the stack, as `steward up` leaves it. */
  function localEnv() {
    const STEWARD_HOME = mkdtempSync(join(stack.dir, 'local-'));
    writeFileSync(join(STEWARD_HOME, 'address'), stack.address);
    writeFileSync(join(STEWARD_HOME, 'token'), stack.token);
    return { STEWARD_HOME, STEWARD_ADDRESS: undefined, STEWARD_TOKEN: undefined };
  }
  async function startAsPrinted() {
    const { stdout } = await stack.cli(['mcp', 'config', 'claude'], { env: localEnv() });
    const { command, args, env } = JSON.parse(stdout).mcpServers.steward;
    return kept(
      mcpOverStdio({ command, args, env: { ...cleanEnv(stack.dir), ...env }, cwd: shop.clone.dir }),
    );
  }

  test('runs the cycle as an agent in the current project, and outlives restarts', async () => {
    const first = await startAsPrinted();
    expect(await first.call('acs_get_started')).toMatchObject({ role: 'agent', project: shop.name });
    await workCycle(first, 'stdio');
    const claim = await claimNew(first, 'stdio');
    expect(first.heard.faults).toEqual([]);
    await first.close();

    const second = await startAsPrinted();
    await second.call('acs_lock_file', { ...claim, file_path: 'restart.ts' });
    await saveAtomically(join(toolsDir, 'relayed.yaml'), `tools:${bridged('relayed')}`);
    await until('the notification is passed on', () => second.heard.changes === 1);

    await stack.processes.gateway!.kill();
    const waiting = second.call('acs_release_work', claim);
    await stack.start();

    expect(await waiting).toMatchObject({ status: 'done' });
    await until('it listens again', () => second.heard.changes === 2);
    expect(second.heard.faults).toEqual([]);
  });

  test('answers what it was sent before its input ended, and replaces a revoked token', async () => {
    const admin = stack.connect();
    const relays = async () => (await admin.listTokens()).filter(({ name }) => name === 'mcp');
    const env = localEnv();
    const input = `not json\n${JSON.stringify({ jsonrpc: '2.0', id: 7, method: 'ping' })}\n`;
    await stack.cli(['mcp'], { env, input });
    const [revoked] = await relays();
    await admin.revokeToken(revoked!.id);

    const { status, stdout } = await stack.cli(['mcp'], { env, input });

    expect([status, JSON.parse(stdout)]).toEqual([0, { jsonrpc: '2.0', id: 7, result: {} }]);
    expect(await relays()).toMatchObject([{ role: 'agent' }]);
  });

  test("prints each client's set-up, and never a token", async () => {
    const url = urlOf();
    const print = async (...args) =>
      (await stack.cli(['mcp', 'config', ...args, '--project', shop.name])).stdout;
    const [codex, openCode, cursor] = await Promise.all(
      ['codex', 'opencode', 'cursor'].map((it) => print(it, '--http')),
    );

    expect(codex).toBe(`\n[mcp_servers.steward]\nurl = "${url}"\nbearer_token_env_var = "STEWARD_TOKEN"\n`);
    expect(JSON.parse(openCode!).mcp.steward).toEqual({
      type: 'remote',
      url,
      oauth: false,
      headers: { Authorization: 'Bearer {env:STEWARD_TOKEN}' },
    });
    expect(JSON.parse(cursor!).mcpServers.steward).toEqual({
      url,
      headers: { Authorization: 'Bearer ${env:STEWARD_TOKEN}' },
    });
    expect(JSON.parse(await print('claude-code')).mcpServers.steward.env).toEqual({
      STEWARD_ADDRESS: stack.address,
      STEWARD_TOKEN: '${STEWARD_TOKEN}',
    });
  });

  test('teaches only tools that exist', async () => {
    const named = (await stack.cli(['mcp', 'instructions'])).stdout.match(/acs_[a-z_]+/g)!;
    expect(named.length).toBeGreaterThanOrEqual(6);
    expect(await (await connectAs()).toolNames()).toEqual(expect.arrayContaining(named));
  });
});

test('a claim does not need the memory service', async () => {
  const mcp = await connectAs();
  const { task_id } = await mcp.call('acs_create_work', { agent_id: 'alone', title: 'Without memory' });
  await stack.processes.memory!.kill();

  expect(await mcp.call('acs_claim_work', { agent_id: 'alone', task_id })).toMatchObject({
    status: 'in_progress',
    guidance: { warnings: [] },
    notice: expect.stringContaining('Guidance could not be read'),
  });
  expect(await mcp.refusal('acs_search_memories', { query: 'x' })).toMatchObject({ reason: 'unavailable' });
});
