import { afterAll, beforeAll, beforeEach } from '@jest/globals';
import { startStack, until, type Stack } from '../../harness';
import { embeddingsReply, modelServer, type ModelRequest } from '../../harness/openai-endpoint';

export const secret = `ghp_${'a1B2c3'.repeat(6)}`;
const meanings = [/car|automobile/i, /dog|puppy/i, /rain|storm/i];
export const requests: ModelRequest[] = [];
export let script;
export let models: Awaited<ReturnType<typeof modelServer>>;
export let stack: Stack;
let replica: string;

export function embed({ model, input }) {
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

export async function restart(process, env = {}) {
  await process.stop();
  Object.assign(process.env, env);
  process.start();
  const direct = stack.connect({ address: process.env.STEWARD_LISTEN });
  await until('it answers', () => direct.getMemory('m-0').catch(({ name }) => name === 'NotFoundError'));
  await stack.start();
}

export async function setUp(options?) {
  const project = await stack.project(options);
  const as = async (role) =>
    stack.connect({ project: project.id, token: (await project.steward.createToken({ role })).token });
  const save = (title, fields = {}) =>
    project.steward.saveMemory({ kind: 'learning', title, content: `${title}.`, ...fields });
  const plain = stack.connect({ address: replica, project: project.id, cluster: options?.cluster });
  return { ...project, as, save, plain };
}

export const titles = (memories) => memories.map((it) => (it.memory ?? it).title);
export const flagsByTitle = async (steward) =>
  Object.fromEntries(
    (await steward.listMemories({ flagged: true })).map((it) => [it.title, it.flags.map(({ kind }) => kind)]),
  );
