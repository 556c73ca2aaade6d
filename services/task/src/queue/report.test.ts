import { expect, test } from '@jest/globals';
import type { TaskRecord } from '../tasks/task';
import type { QueueRecord } from './queue';
import { addToReport } from './report';

const task = (number: number) => ({ _id: `t-${number}`, title: `Task ${number}` }) as TaskRecord;
const reportsOf = ({ outbox }: QueueRecord) =>
  outbox.map(({ data }) => [data.outcome, data.count, JSON.parse(data.changes).length]);

test('a transaction has one report of each outcome, which names 20 changes and counts them all', () => {
  const name = { cluster: 'default', projectId: 'p-1', target: 'main' };
  const queue: QueueRecord = { ...name, _id: 'p-1/main', version: 0, order: [], waiting: {}, outbox: [] };

  for (let number = 0; number < 50; number++) addToReport(queue, 'landed', task(number), 'a commit');
  addToReport(queue, 'ejected', task(50), 'it conflicts');
  // An event that is stored may be on its way already, so the next transaction must not add to it.
  const next = structuredClone(queue);
  addToReport(next, 'ejected', task(51), 'it conflicts');

  expect(reportsOf(next)).toEqual([
    ['landed', '50', 20],
    ['ejected', '1', 1],
    ['ejected', '1', 1],
  ]);
});
