import { describe, expect, test } from '@jest/globals';
import { mcpOverHttp } from '../../harness/mcp';
import { connectAs, kept, shop, stack, tokenFor, urlOf } from './setup';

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
