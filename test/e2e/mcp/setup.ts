import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { request, type IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { useStack, type TestProject } from '../../harness';
import { mcpOverHttp, webServer, type McpClient } from '../../harness/mcp';

export const toolsDir = mkdtempSync(join(tmpdir(), 'steward-tools-'));
export const stack = useStack({
  split: true,
  env: { STEWARD_TOOLS_DIR: toolsDir, TRACKER_TOKEN: 'tracker-secret' },
});
const tracker = await webServer(({ url, headers }, response) => {
  response.writeHead(url === '/fails' ? 500 : 200, { 'content-type': 'application/json' });
  response.end(
    JSON.stringify({ url, key: headers.authorization, knows: headers.authorization === 'tracker-secret' }),
  );
});
export const bridged = (name, role = 'agent', path = '/') => `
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

export let shop: TestProject;
const open: McpClient[] = [];
beforeAll(async () => void (shop = await stack.project()));
afterEach(() => Promise.all(open.splice(0).map((client) => client.close())));
afterAll(() => {
  tracker.close();
  rmSync(toolsDir, { recursive: true });
});

export const tokenFor = async (role, cluster?) =>
  (await stack.connect({ cluster }).createToken({ role })).token;
export const urlOf = (query = `project=${shop.name}`) => `http://${stack.address}/mcp?${query}`;

export async function kept(connecting: Promise<McpClient>) {
  open.push(await connecting);
  return connecting;
}
export const connectAs = async (role = 'agent', url = urlOf()) =>
  kept(mcpOverHttp(url, await tokenFor(role)));

export async function claimNew(mcp: McpClient, agent_id, title = `work of ${agent_id}`) {
  const { task_id } = await mcp.call('acs_create_work', { agent_id, title });
  await mcp.call('acs_claim_work', { agent_id, task_id });
  return { agent_id, task_id };
}

/** The six steps, and then what they left for the next agent. */
export async function workCycle(mcp: McpClient, agent_id) {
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

/** A bare request, as `fetch` cannot set Host. */
export function exchange(body, headers = {}, url = urlOf()) {
  const usual = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  return new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method: 'POST', agent: false, headers: { ...usual, ...headers } }, resolve)
      .on('error', reject)
      .end(typeof body === 'string' ? body : JSON.stringify({ jsonrpc: '2.0', id: 1, ...body }));
  });
}
export const post = async (body, headers?, url?) => (await exchange(body, headers, url)).resume().statusCode;
