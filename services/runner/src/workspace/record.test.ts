import { expect, test } from '@jest/globals';
import { mirrorAndClone, sh } from './checkout/repository.fixture';
import { isKept, readRecord, retire } from './record';

test('a worktree that is kept loses its copied files, and nothing behind a link', async () => {
  const { dir } = mirrorAndClone();
  const record = JSON.stringify({ secretPaths: ['.env', 'link/key', 'gone/key'] });
  sh(
    dir,
    `mkdir work outside; touch work/.env work/mine outside/key; ln -s ../outside work/link; echo '${record}' > session.json`,
  );

  await retire(dir, { keep: true });

  expect(sh(dir, 'ls -A work; ls outside')).toBe('link\nmine\nkey');
  expect(isKept(dir)).toBe(true);
});

test.each([
  [
    { taskId: 't-1', ending: { outcome: 'completed' } },
    { kind: 'task', result: { outcome: 'completed' } },
  ],
  [{ taskId: 's-1', attended: true }, { kind: 'interactive' }],
  [{ taskId: 'run-1-1-1', attended: true }, { kind: 'run' }],
])("release 0.1's record %j is read", async (stored, expected) => {
  const { dir } = mirrorAndClone();
  sh(dir, `echo '${JSON.stringify(stored)}' > session.json`);

  expect(await readRecord(dir)).toEqual({ taskId: stored.taskId, ...expected });
});
