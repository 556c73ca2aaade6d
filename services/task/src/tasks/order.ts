import { readPage } from '@steward/service';
import type { Filter } from 'mongodb';
import type { Store } from '../store';
import { summaryProjection, type TaskRecord } from './task';

const inLifeOrder = ['open', 'in_progress', 'review', 'deferred', 'closed'];
const text = (path: string) => ({ $toLower: { $substrCP: [{ $ifNull: [path, ''] }, 0, 100] } });

/** What each order sorts by, as text. */
const keys = {
  id: '$_id',
  title: text('$title'),
  status: {
    $concat: [
      { $toString: { $indexOfArray: [inLifeOrder, '$status'] } },
      { $ifNull: ['$resolution', '$merge.status', ''] },
      { $cond: [{ $and: [{ $eq: ['$status', 'open'] }, { $size: '$blockedBy' }] }, 'blocked', ''] },
    ],
  },
  priority: '$rank',
  assignee: text('$assignee'),
  created: { $dateToString: { date: '$createdAt' } },
  updated: { $dateToString: { date: '$updatedAt' } },
};

type Key = keyof typeof keys;
export type Order = Key | `-${Key}`;
export const orders = Object.keys(keys).flatMap((key) => [key, `-${key}`]) as [Order, ...Order[]];

/** No index has these orders, so each page reads all that matches and keeps the first of it. */
export function listInOrder(
  store: Store,
  filter: Filter<TaskRecord>,
  order: Order,
  pageSize: number,
  pageToken: string,
) {
  const isDescending = order.startsWith('-');
  const key = keys[order.replace('-', '') as Key];
  // Tasks with no value come last either way.
  const part = { $cond: [{ $eq: [key, ''] }, isDescending ? '0' : '2', '1'] };
  const cursor = store.tasks.aggregate<TaskRecord>([
    { $match: filter },
    { $set: { rank: { $concat: [part, key, '\t', '$_id'] } } },
    { $match: pageToken ? { rank: { [isDescending ? '$lt' : '$gt']: pageToken } } : {} },
    { $project: summaryProjection },
    { $sort: { rank: isDescending ? -1 : 1 } },
  ]);
  return readPage(cursor, pageSize);
}
