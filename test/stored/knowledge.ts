import { until } from '../harness/until';
import type { Shop } from './shop';

/** An embedded memory, a document with two versions, an error and a message. */
export async function storeKnowledge({ steward }: Shop): Promise<string[]> {
  const lesson = ['--title', 'Prices are in cents', '--content', 'Never use floats.', '--scope', 'src'];
  await steward('memory', 'save', '--kind', 'warning', ...lesson);
  await until('the memory is found by its meaning', async () =>
    JSON.stringify(await steward('memory', 'search', 'storing money amounts as integer pennies')).includes(
      'Prices',
    ),
  );
  const { id } = await steward('document', 'create', '--title', 'Design', '--content', 'One cart.');
  await steward('document', 'update', id, '--content', 'One cart for each visitor.');
  await steward('message', 'send', 'inbox', 'Hello');
  await steward('error', 'report', 'The cart is empty');
  return [id];
}

export async function storeSettings({ steward }: Shop): Promise<void> {
  await steward('role', 'create', 'frontend', '--role', 'worker', '--tag', 'ui', '--prompt', 'You know CSS.');
  await steward('pool', 'set', 'few', '--max-sessions', '3');
  await steward('budget', 'set', '--cost', '50', '--period', 'total');
  await steward('token', 'create', '--role', 'reader');
  // Nothing is ever sent to this channel.
  await steward('channel', 'create', 'releases');
  await steward('webhook', 'add', 'http://127.0.0.1:9/hook', '--channel', 'releases');
  await steward('project', 'export', 'steward.yaml');
  await steward('project', 'apply', 'steward.yaml', '--yes');
}
