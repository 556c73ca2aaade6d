import { allOf, readPage } from '@steward/service';
import type { Filter } from 'mongodb';
import { visibleTasks } from '../imports/visible';
import type { Store } from '../store';
import { statuses } from './life';
import { listInOrder, type Order } from './order';
import { noSuchTask, summaryProjection, type TaskRecord } from './task';

export async function getTask(store: Store, cluster: string, id: string): Promise<TaskRecord> {
  const task = await store.tasks.findOne({ cluster, _id: id });
  if (!task) throw noSuchTask(id);
  return task;
}

export interface Listing {
  statuses: TaskRecord['status'][];
  assignee?: string;
  planId?: string;
  tag?: string;
  runId?: string;
  sort?: Order;
  ready: boolean;
  search: string;
  lastClosed: boolean;
  pageSize: number;
  pageToken: string;
}

export async function listTasks(store: Store, projectId: string, listing: Listing) {
  const { assignee, planId, tag, runId, sort, ready, search, lastClosed, pageSize, pageToken } = listing;
  const filter = allOf<TaskRecord>(
    // Naming every status lets MongoDB merge the index's ranges instead of sorting.
    {
      projectId,
      status: { $in: listing.statuses.length > 0 ? listing.statuses : statuses },
      planId,
      runId,
      tags: tag,
    },
    assignee !== undefined && { $or: [{ assignee }, { reviewer: assignee }] },
    matching(search),
    lastClosed && { closedAt: { $exists: true } },
    ready ? { ready } : await visibleTasks(store, projectId),
  );
  if (sort) return listInOrder(store, filter, sort, pageSize, pageToken);
  if (lastClosed) return listClosed(store, filter, pageSize, pageToken);
  const hint = ready ? 'ready' : planId ? undefined : 'listing';
  return readPage(
    store.tasks.find(allOf<TaskRecord>(filter, { rank: { $gt: pageToken } }), {
      projection: summaryProjection,
      sort: { rank: 1 },
      hint,
    }),
    pageSize,
  );
}

function matching(search: string): Filter<TaskRecord> | undefined {
  const words = search.split(/\s+/).filter(Boolean);
  const holding = (text: string) => ({ $regex: text.replace(/[^\p{L}\p{N}]/gu, '\\$&'), $options: 'i' });
  const inTitle = words.map((word) => ({ title: holding(word) }));
  return words.length > 0 ? { $or: [{ _id: holding(search.trim()) }, { $and: inTitle }] } : undefined;
}

async function listClosed(store: Store, filter: Filter<TaskRecord>, pageSize: number, pageToken: string) {
  const [, time, id] = /^(\d{1,15})\/(.+)$/.exec(pageToken) ?? [];
  const closedAt = new Date(Number(time));
  const cursor = store.tasks.find(
    allOf<TaskRecord>(
      filter,
      id !== undefined && { closedAt: { $lte: closedAt }, $nor: [{ closedAt, _id: { $gte: id } }] },
    ),
    { projection: summaryProjection, sort: { closedAt: -1, _id: -1 }, hint: 'closed' },
  );
  return readPage(
    cursor.map((task) => ({ ...task, rank: `${task.closedAt?.getTime() ?? 0}/${task._id}` })),
    pageSize,
  );
}
