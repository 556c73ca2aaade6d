import { expect, test } from '@jest/globals';
import { likelyPaths, yieldTo } from './collisions';

const task = (_id: string, more = {}) => ({
  _id,
  priority: 3,
  title: '',
  description: '',
  files: [],
  ...more,
});

test('a task is likely to change its files, its saved work and the paths that it names', () => {
  const description = 'See `src/a.ts:12`, (./lib/b/) and README.md. Not https://x.io/y, ../up or 1.2.';

  expect(likelyPaths(task('t', { description, files: ['f'], touched: ['g'] }))).toEqual([
    ...['f', 'g'],
    ...['src/a.ts', 'lib/b', 'README.md'],
  ]);
});

test('a task that would collide yields within its priority, and only so often', () => {
  const tasks = [
    task('urgent collides', { priority: 1 }),
    task('collides', { passedOver: 9 }),
    task('patient collides', { passedOver: 10 }),
    task('clear'),
    task('minor', { priority: 4 }),
  ];

  expect(yieldTo(tasks, ({ _id }) => _id.includes('collides')).map(({ _id }) => _id)).toEqual([
    ...['urgent collides', 'patient collides'],
    ...['clear', 'collides', 'minor'],
  ]);
});
