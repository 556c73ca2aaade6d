import { describe, expect, test } from '@jest/globals';
import { until } from '../../harness';
import { mcpOverHttp } from '../../harness/mcp';
import { claimNew, connectAs, kept, shop, stack, tokenFor, urlOf, workCycle } from './setup';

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
