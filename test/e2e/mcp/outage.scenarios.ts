import { expect, test } from '@jest/globals';
import { connectAs, stack } from './setup';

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
