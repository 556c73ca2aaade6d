import { until } from '../harness/until';
import type { Shop } from './shop';
import { idle } from './work';

const ASKS = `---
steps:
  2: { if: 'steps[1].exitCode == 1' }
---
# Ask first

1. Run: \`echo Saved > "$STEWARD_RUN_DIR/note"\`
2. Run: \`echo Skipped\`
3. Ask: Shall it go on?
4. Run: \`cat "$STEWARD_RUN_DIR/note"\`
`;

/** Runs of each focus, and playbooks that complete, fail, are refused or cancelled, wait and ask. */
export async function storeRuns(shop: Shop) {
  const { steward, reaches, customSteward } = shop;
  const start = async (agent: string): Promise<string> => (await steward('agent', 'run', agent)).id;
  const ends = async (agent: string, status = 'completed') =>
    (await reaches(await start(agent), { status })).id;
  const waits = async (agent: string): Promise<string> =>
    (await reaches(await start(agent), { status: 'waiting' })).id;

  await ends('m-steward-1');
  await steward(
    'agent',
    'register',
    'docs',
    '--role',
    'steward',
    '--focus',
    'docs',
    '--on',
    'custom.greeted',
  );
  await ends('docs');
  await steward(
    'agent',
    'register',
    'tidy',
    '--role',
    'steward',
    '--focus',
    'cleanup',
    '--on',
    'task_review_ready',
  );
  const scan = await ends('tidy');
  await idle(shop);
  await shop.clone.commit({ 'lib/price-old.js': 'export const price = 2;\n' }, 'Edit a dead file');
  await shop.clone.git('push', '--quiet', shop.origin.dir, 'HEAD:refs/heads/dead');
  await steward('submit', 'dead', '--wait');
  const ledger = await shop.origin.git('show', 'main:.steward/backlog.md');
  const decision = await steward(
    'cleanup',
    'decide',
    'keep',
    /\bc-\w+/.exec(ledger)![0],
    '--reason',
    'A job loads it.',
    '--wait',
  );
  await idle(shop);
  await steward('agent', 'stop', 'tidy');

  await customSteward(
    'greets',
    '# Greet\n\n1. Run: `echo Hello`\n2. Say goodbye.\n',
    '--provider',
    'command',
    '--command',
    'echo Goodbye',
  );
  await customSteward('fails', '---\nretries: 1\n---\n# Fail\n\n1. Run: `exit 3`\n');
  await customSteward('asks', ASKS);
  await customSteward('sleeps', '# Sleep\n\n1. Wait: 365d\n2. Run: `echo Awake`\n');
  const [completed, failed] = [await ends('greets'), await ends('fails', 'failed')];
  const refused = await waits('asks');
  await steward('run', 'answer', refused, 'no', '--note', 'Not today.');
  await reaches(refused, { status: 'cancelled' });
  await steward('run', 'cancel', await waits('sleeps'));
  await waits('sleeps');
  const asking = await waits('asks');
  await until('the question is in the inbox', async () =>
    JSON.stringify(await steward('message', 'list', 'inbox')).includes(asking),
  );
  return { asking, ended: [scan, decision.id, completed, failed, refused] };
}
