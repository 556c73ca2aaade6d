import { readFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { findProcess } from '../tree/table';
import { runTool } from './run-tool';

const env = { PATH: process.env.PATH };
const awkward = fc.string({
  unit: fc.constantFrom(...Array.from(`a'"\\$\`()|;&*%-!# \n\té🙂ЁĀ\x01\x7f`), '$(exit 9)', '\\c'),
});

test('arguments and variables arrive as they were given, and input byte for byte', async () => {
  await fc.assert(
    fc.asyncProperty(awkward, awkward, fc.uint8Array({ size: 'medium' }), async (argument, VALUE, bytes) => {
      const script = 'printf "%s\\0%s" "$1" "$VALUE" >&2; cat';
      const result = await runTool('sh', ['-c', script, 'sh', argument], {
        env: { ...env, VALUE },
        input: Buffer.from(bytes),
      });

      expect(result).toEqual({
        exitCode: 0,
        stdout: Buffer.from(bytes),
        stderr: Buffer.from(`${argument}\0${VALUE}`),
      });
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('nothing of one run is left for the next', async () => {
  await runTool('true', [], { env: { ...env, SECRET: 'x' }, cwd: '/', input: 'unread\n'.repeat(100_000) });

  const { stdout } = await runTool('sh', ['-c', 'echo "[$SECRET]"; pwd -P; cat'], { env });

  expect(String(stdout)).toBe(`[]\n${process.cwd()}\n`);
});

test('runs at the same time keep their large outputs and their statuses apart', async () => {
  const results = await Promise.all(
    [1, 2, 3].map((n) => runTool('sh', ['-c', `yes ${n} | head -c 3000000; exit ${n}`], { env })),
  );

  expect(
    results.map(({ exitCode, stdout }) => [exitCode, String(stdout) === `${exitCode}\n`.repeat(1_500_000)]),
  ).toEqual([
    [1, true],
    [2, true],
    [3, true],
  ]);
});

test('a missing program or folder fails and is named', async () => {
  const program = await runTool('no-such-program', [], { env });
  const folder = await runTool('true', [], { env, cwd: '/no/such/folder' });

  expect([program.exitCode, String(program.stderr)]).toEqual([
    127,
    expect.stringContaining('no-such-program'),
  ]);
  expect([folder.exitCode === 0, String(folder.stderr)]).toEqual([
    false,
    expect.stringContaining('/no/such/folder'),
  ]);
});

test('a program that is stopped ends, even if it ignores SIGTERM', async () => {
  const cwd = await mkdtemp(join(tmpdir(), 'steward-tool-'));
  const stop = new AbortController();
  const running = runTool('sh', ['-c', 'trap "" TERM; echo $$ > pid; exec sleep 600'], {
    env,
    cwd,
    signal: stop.signal,
  });
  let pid;
  while (!(pid = Number(await readFile(join(cwd, 'pid'), 'utf8').catch(() => 0)))) await sleep(10);

  stop.abort();

  expect((await running).exitCode).toBeUndefined();
  while (findProcess(pid)) await sleep(50);
  await rm(cwd, { recursive: true });
});

test('a program that prints more than it may is ended', async () => {
  const options = { env, mostBytes: 1000 };

  expect((await runTool('yes', [], options)).exitCode).toBeUndefined();
  expect((await runTool('echo', ['short'], options)).exitCode).toBe(0);
});
