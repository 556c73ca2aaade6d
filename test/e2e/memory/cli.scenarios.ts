import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { setUp, stack } from './setup';

test('the command line saves, finds, approves, imports and exports', async () => {
  const { name, dir } = await setUp();
  const cli = (...args) => stack.cli(['memory', ...args, '--project', name]);
  const json = async (...args) => JSON.parse((await cli(...args, '--json')).stdout);
  const flags = ['--kind', 'warning', '--title', 'Clock \x1b[2Jskew', '--content', 'Allow 30 s.'];

  const { id } = await json('save', ...flags, '--scope', 'src/auth/');
  expect(await json('search', 'skew', '--limit', '5')).toMatchObject([
    { id, status: 'proposed', score: expect.any(Number), mode: expect.stringMatching(/keyword|hybrid/) },
  ]);
  expect((await cli('approve', id)).stdout).toBe(`${id}  approved  Clock \\x1b[2Jskew\n`);
  expect(await cli('save', ...flags, '--scope', '/etc')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"/etc" is outside the repository'),
  });

  const file = join(dir, 'memories.yaml');
  await writeFile(file, `\uFEFF${(await cli('export')).stdout}\n- kind: bug\n  title: Blank\n`, 'utf16le');
  expect((await cli('import', file)).stdout).toBe('1 created, 0 updated, 1 unchanged.\n');
  expect(await cli('audit')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('2 checked, 1 flagged.'),
  });
});
