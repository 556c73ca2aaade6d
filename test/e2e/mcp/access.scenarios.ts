import { describe, expect, test } from '@jest/globals';
import { until } from '../../harness';
import { mcpOverHttp } from '../../harness/mcp';
import { claimNew, connectAs, kept, post, shop, stack, tokenFor, urlOf } from './setup';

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
