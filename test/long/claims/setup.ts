import { afterAll } from '@jest/globals';
import { createClient, openChannel } from '@steward/api';
import { useStack } from '../../harness';
import { useDatabase } from '../../harness/database';

export const stack = useStack();
export const collection = useDatabase(stack);

export async function asAgent(project) {
  const { token } = await project.steward.createToken({ role: 'agent' });
  return stack.connect({ token, project: project.name });
}

export const closing = [];
afterAll(() => Promise.all(closing.map((it) => it.close())));

/** A client whose calls carry `steward-agent`, unless `agent` is undefined. */
export function naming(agent, service, token) {
  const channel = openChannel(stack.address);
  closing.push(channel);
  return createClient(service, channel, { token, headers: () => (agent ? { 'steward-agent': agent } : {}) });
}

export async function pushWork(project, client, { id, fence }, files) {
  const { url, headers } = await client.getGitAccess();
  await project.clone.commit(files);
  return project.clone.tryGit([
    '-c',
    `http.extraHeader=Authorization: ${headers.Authorization}`,
    'push',
    url,
    `HEAD:refs/steward/work/${id}/${fence}`,
  ]);
}
