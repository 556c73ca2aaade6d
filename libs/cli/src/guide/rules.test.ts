import { expect, test } from '@jest/globals';
import { agentFor, firstStep, installAdvice, openJobs, remediesFor, settingsToConfirm } from './rules';

const merger = { name: 'm-steward-1', role: 'steward', stewardFocus: 'merge', outside: false };
const director = { name: 'director', role: 'director', provider: 'codex', outside: false };
const worker = { name: 'w1', role: 'worker', workerMode: 'ephemeral', provider: 'command', outside: false };

test('a setting that a flag gave is not asked for, even an empty one', () => {
  expect(settingsToConfirm({})).toEqual(['test', 'setup', 'target', 'name']);
  expect(settingsToConfirm({ setup: '', name: 'shop' })).toEqual(['test', 'target']);
  expect(settingsToConfirm({ forgeGate: true })).not.toContain('test');
});

test.each([
  [{ origin: false, setup: true, gate: true }, ['retry', 'skip']],
  [{ setup: false }, ['setup', 'copy', 'retry', 'skip']],
  [{ setup: false, network: false }, ['allowHost', 'setup', 'copy', 'retry', 'skip']],
  [{ setup: true, gate: false }, ['test', 'setup', 'copy', 'timeout', 'retry', 'skip']],
])('after the checks %j, the ways on are %j', (outcomes, expected) => {
  const checks = Object.entries(outcomes).map(([name, ok]) => ({ name, ok }));

  expect(remediesFor(checks).map(({ value }) => value)).toEqual(expected);
});

test('an install that npm may not write gets a way out without root, and no other does', () => {
  expect(installAdvice('npm error code EACCES\nnpm error syscall mkdir')).toContain('npm config set prefix');
  expect(installAdvice('npm error code E404')).toBeUndefined();
});

test('a job is open until an agent that Steward can start does it', () => {
  const idle = [
    { ...worker, provider: undefined },
    { ...worker, workerMode: 'persistent' },
    { ...worker, outside: true },
  ];

  expect(openJobs([merger, ...idle])).toEqual(['director', 'worker', 'reviewer']);
  expect(openJobs([{ ...merger, provider: 'codex' }, worker])).toEqual(['director']);
});

test('a new agent takes a free name', () => {
  expect(agentFor('director', 'codex', [worker])).toEqual({
    name: 'director',
    role: 'director',
    provider: 'codex',
  });
  expect(agentFor('director', 'codex', [director]).name).toBe('director-2');
  expect(agentFor('worker', 'codex', [worker])).toMatchObject({ name: 'w2', maxConcurrentTasks: 3 });
});

test('the first step is one that the project can take', () => {
  expect(firstStep([director, worker], true)[1]).toBe('steward project check');
  expect(firstStep([director], false)[1]).toMatch(/^steward submit /);
  expect(firstStep([worker], false)[1]).toMatch(/^steward task create /);
  expect(firstStep([director, worker], false, 'shop')[1]).toMatch(/^steward goal .* --project shop$/);
});
