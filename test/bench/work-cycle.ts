import { connect, type Socket } from 'node:net';
import type { Stack } from '../harness/stack';

export type Send = (tool: string, args: object) => Promise<{ task_id: string }>;

/**
 * One agent's connection, for one call at a time. It speaks HTTP itself, since a thousand of the official clients,
 * or even of Node's, would take the cores that the stack needs.
 */
function caller(address: string, token: string) {
  const head = [
    'POST /mcp HTTP/1.1',
    `host: ${address}`,
    `authorization: Bearer ${token}`,
    'content-type: application/json',
    'accept: application/json, text/event-stream',
  ].join('\r\n');
  let socket: Socket | undefined;
  let waiting: { resolve: (body: string) => void; reject: (error: Error) => void } | undefined;

  function open() {
    const { hostname: host, port } = new URL(`http://${address}`);
    let received = Buffer.alloc(0);
    return connect({ host, port: Number(port), noDelay: true })
      .on('data', (chunk) => {
        received = Buffer.concat([received, chunk]);
        const body = bodyOf(received);
        if (body === undefined) return;
        received = Buffer.alloc(0);
        waiting?.resolve(body);
      })
      .on('error', (error) => waiting?.reject(error))
      .on('close', () => {
        socket = undefined;
        waiting?.reject(new Error('the gateway closed the connection'));
      });
  }

  const send: Send = async (name, args) => {
    const params = { name, arguments: args };
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });
    const answer = await new Promise<string>((resolve, reject) => {
      waiting = { resolve, reject };
      (socket ??= open()).write(`${head}\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
    });
    const { result } = JSON.parse(answer);
    // A notice says that a part of the work, such as the guidance, was left out.
    if (!result || result.isError || result.structuredContent.notice) throw new Error(`${name}: ${answer}`);
    return result.structuredContent;
  };
  return { send, close: () => socket?.destroy() };
}

/** The body of a response, once all of it has come. */
function bodyOf(response: Buffer): string | undefined {
  let at = response.indexOf('\r\n\r\n') + 4;
  if (at < 4) return undefined;
  const length = /^content-length: (\d+)/im.exec(response.toString('latin1', 0, at))?.[1];
  if (length) return response.length - at < Number(length) ? undefined : response.toString('utf8', at);
  if (!response.subarray(-7).equals(Buffer.from('\r\n0\r\n\r\n'))) return undefined;
  const chunks = [];
  while (at < response.length) {
    const start = response.indexOf('\r\n', at) + 2;
    const end = start + parseInt(response.toString('latin1', at, start), 16);
    chunks.push(response.subarray(start, end));
    at = end + 2;
  }
  return Buffer.concat(chunks).toString();
}

export type OutsideAgent = Awaited<ReturnType<typeof outsideAgents>>[number];

/** Each has a token, a name, a folder and a connection of its own. */
export async function outsideAgents(stack: Stack, count: number, group: string) {
  const admin = stack.connect();
  const agents = [];
  for (let index = 0; index < count; index++) {
    const { token } = await admin.createToken({ role: 'agent' });
    const [name, folder] = [`agent-${group}-${index}`, `src/${group}/part-${index}`];
    agents.push({ ...caller(stack.address, token), name, folder, cycles: 0 });
  }
  return agents;
}

/** The six calls that an agent makes for one task. */
export async function workCycle(agent: OutsideAgent, subject: string, call: Send) {
  const { name: agent_id, folder: scope_path } = agent;
  const file_path = `${scope_path}/file-${agent.cycles++}.ts`;
  const { task_id } = await call('acs_create_work', { agent_id, title: subject, file_paths: [file_path] });
  await call('acs_claim_work', { agent_id, task_id });
  await call('acs_lock_file', { agent_id, task_id, file_path });
  await call('acs_save_memory', {
    kind: 'learning',
    title: `About ${subject}`,
    content: `Mind ${subject}.`,
    scope_path,
  });
  await call('acs_release_work', { agent_id, task_id });
  await call('acs_submit_task_feedback', {
    task_id,
    learned_for_agents: `The tests of ${subject} are slow.`,
  });
}
