import { afterAll, expect, test } from '@jest/globals';
import { spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { endProcess, endRecordedProcesses, identify, runCommand, type CommandOptions } from './index';
import { listProcesses } from './tree/table';

const cwd = mkdtempSync(join(tmpdir(), 'steward-process-'));
const recordsDir = join(cwd, 'records');
afterAll(() => rmSync(cwd, { recursive: true }));

const run = (command: string, options: Partial<CommandOptions> = {}) =>
  runCommand({ command, cwd, env: {}, secrets: [], recordsDir, ...options });
const pidsIn = (output: string) => [...output.matchAll(/^pid (\d+)$/gm)].map(([, pid]) => Number(pid));
const survivors = (output: string) => pidsIn(output).filter((pid) => identify(pid));
const startDaemon = `node -e "const c = child_process.spawn('sleep', ['600'], { detached: true, stdio: 'inherit' }); c.unref(); console.log('pid ' + c.pid)"`;

test('reports the exit status, and both streams in the order written', async () => {
  const result = await run('echo one; echo two >/dev/stderr; echo three >/dev/stdout; cat; exit 3');

  expect(result).toMatchObject({ outcome: 'exited', exitCode: 3, output: 'one\ntwo\nthree\n' });
  expect(readdirSync(recordsDir)).toEqual([]);
});

test.each([
  ['kill -9 $$', 137],
  ['kill 0', 143],
  ['if then', 2],
])('`%s` fails with %d', async (command, exitCode) => {
  expect(await run(command)).toMatchObject({ outcome: 'exited', exitCode });
});

test('passes on tool locations, an outer marker and the given variables, and no keys', async () => {
  Object.assign(process.env, {
    STEWARD_TOKEN: 'x',
    SSH_AUTH_SOCK: 'x',
    GIT_ASKPASS: 'x',
    JAVA_HOME: '/jdk',
    RUN_TREE_outer: '1',
  });

  const { output } = await run(
    'echo "$STEWARD_TOKEN$SSH_AUTH_SOCK$GIT_ASKPASS|$JAVA_HOME|$RUN_TREE_outer|$GIVEN"',
    {
      env: { GIVEN: '$(text)' },
    },
  );

  expect(output).toBe('|/jdk|1|$(text)\n');
});

test.each([
  ['hangs', 'sleep 600'],
  ['exits 0 on SIGTERM', 'trap "exit 0" TERM; sleep 600 & wait'],
  ['ignores SIGTERM', 'trap "" TERM; sleep 600'],
])('a command that %s is timed out', async (_, command) => {
  const result = await run(`echo pid $$; ${command}`, { timeoutMs: 500 });

  expect(result.outcome).toBe('timed-out');
  expect(survivors(result.output)).toEqual([]);
});

test('a stopped command may clean up, and its last words are kept', async () => {
  const stop = new AbortController();

  const result = await run('trap "echo bye; exit" TERM; echo ready; while :; do sleep 0.1; done', {
    signal: stop.signal,
    onOutput: () => stop.abort(),
  });

  expect(result).toMatchObject({ outcome: 'stopped', output: expect.stringContaining('bye') });
  expect(await run('echo ran', { signal: stop.signal })).toMatchObject({ outcome: 'stopped', output: '' });
});

test('ends what a command leaves behind, and nothing else', async () => {
  let bystander = 0;

  const result = await run(`env -i sleep 600 & echo pid $!; ${startDaemon}`, {
    onOutput: () => (bystander ||= spawn('sleep', ['600']).pid!),
  });

  expect(result).toMatchObject({ outcome: 'exited', exitCode: 0 });
  expect(pidsIn(result.output)).toHaveLength(2);
  expect(survivors(result.output)).toEqual([]);
  expect(identify(bystander)).toBeDefined();
  process.kill(bystander);
});

test('nothing is ended while output is still on its way', async () => {
  let carrier;
  let isResumed = false;
  const stall = (text) => {
    if (carrier) return;
    const [reporter] = pidsIn(text);
    const wrapper = listProcesses().find(({ pid }) => pid === reporter).parent;
    carrier = listProcesses().find(({ pid, parent }) => parent === wrapper && pid !== reporter).pid;
    process.kill(carrier, 'SIGSTOP');
    writeFileSync(join(cwd, 'stalled'), '');
    setTimeout(() => (isResumed = process.kill(carrier, 'SIGCONT')), 500);
  };

  const { output } = await run('echo pid $PPID; until [ -e stalled ]; do sleep 0.05; done; echo why', {
    onOutput: stall,
  });

  expect([isResumed, output]).toEqual([true, expect.stringMatching(/^pid \d+\nwhy\n$/)]);
});

test('keeps the head and tail of 200 MB, masked', async () => {
  const result = await run('echo first; yes some output | head -c 200000000; echo last hunter2', {
    secrets: ['hunter2'],
  });

  expect(result).toMatchObject({ outcome: 'exited', exitCode: 0 });
  expect(result.output.length).toBeLessThan(300_000);
  expect(result.output).toMatch(/^first\n.*characters left out.*last \*\*\*\n$/s);
});

test('a listener that throws ends the command', async () => {
  let output = '';
  const onOutput = (text: string) => {
    output += text;
    throw new Error('disk full');
  };

  await expect(run('echo pid $$; sleep 600', { onOutput })).rejects.toThrow('disk full');
  expect(survivors(output)).toEqual([]);
});

test('names a missing folder', async () => {
  await expect(run('true', { cwd: join(cwd, 'gone') })).rejects.toThrow(/gone: the folder does not exist/);
});

test('recorded commands are ended by a later caller', async () => {
  let running;
  const output = await new Promise<string>((onOutput) => {
    running = run(`${startDaemon}; sleep 600`, { onOutput });
  });

  await endRecordedProcesses(recordsDir);

  expect(pidsIn(output)).toHaveLength(1);
  expect(survivors(output)).toEqual([]);
  await expect(running).resolves.toMatchObject({ exitCode: 143 });
});

test('a reused pid is left alone', async () => {
  const stranger = identify(spawn('sleep', ['600'], { detached: true }).pid!)!;
  const earlier = { pid: stranger.pid, startTime: 'earlier' };
  const stale = mkdtempSync(join(cwd, 'stale-'));
  writeFileSync(
    join(stale, 'RUN_TREE_a.json'),
    JSON.stringify({ ...earlier, marker: 'RUN_TREE_a', startedAt: 0 }),
  );
  writeFileSync(join(stale, 'RUN_TREE_b.json'), '');

  await endRecordedProcesses(stale);
  await endProcess(earlier, 0);

  expect(identify(stranger.pid)).toEqual(stranger);
  expect(readdirSync(stale)).toEqual([]);
  await endProcess(stranger, 1000);
  expect(identify(stranger.pid)).toBeUndefined();
});
