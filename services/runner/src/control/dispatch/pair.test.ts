import { expect, test } from '@jest/globals';
import { pair } from './pair';

const workers = [
  { name: 'a', free: 2, tags: [] },
  { name: 'b', free: 1, tags: [] },
];
const agents = (...tasks: { id: string; preferredAgent?: string }[]) =>
  pair(
    tasks.map((task) => ({ ...task, tags: [] })),
    workers,
    {},
  ).map(({ taskId, agent }) => `${taskId}:${agent}`);

test('the first tasks go to the workers in turn', () => {
  expect(agents({ id: '1' }, { id: '2' }, { id: '3' }, { id: '4' })).toEqual(['1:a', '2:b', '3:a']);
});

test('a fix goes to its preferred agent if that is free, and otherwise to any', () => {
  const fixes = ['3', '4'].map((id) => ({ id, preferredAgent: 'b' }));
  expect(agents({ id: '1' }, { id: '2' }, ...fixes)).toEqual(['1:a', '2:a', '3:b']);
  expect(agents(...fixes)).toEqual(['3:b', '4:a']);
});

test('a tagged task prefers the worker that matches best, and takes any that is free', () => {
  const specialists = [
    { name: 'web', free: 1, tags: ['css'] },
    { name: 'both', free: 1, tags: ['css', 'sql'] },
    { name: 'plain', free: 1, tags: [] },
  ];
  const given = (...tags: string[][]) =>
    pair(
      tags.map((own, n) => ({ id: `${n}`, tags: own })),
      specialists,
      {},
    ).map(({ agent }) => agent);

  expect(given([], ['css', 'sql'], ['css'])).toEqual(['plain', 'both', 'web']);
  expect(given(['sql'], ['sql'])).toEqual(['both', 'plain']);
});

test("a pool's last slot goes to the worker that fits, and the other tasks to those outside it", () => {
  const mixed = [
    { name: 'plain', free: 2, tags: [], pool: 'p' },
    { name: 'web', free: 2, tags: ['css'], pool: 'p' },
    { name: 'outside', free: 1, tags: [] },
  ];
  const tasks = [[], ['css'], []].map((tags, n) => ({ id: `${n}`, tags }));

  expect(pair(tasks, mixed, { p: 1 }).map(({ agent }) => agent)).toEqual(['outside', 'web']);
});
