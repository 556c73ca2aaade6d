import type { Outcome } from '@steward/api/internal/task/v1/outcome';
import type { Filter } from 'mongodb';
import type { Store } from '../store';
import { statuses } from '../tasks/life';
import type { TaskRecord } from '../tasks/task';

const setbacks = ['test_failed', 'conflict', 'rejected', 'push_rejected'];
const telling = [...setbacks, 'merged', 'deferred', 'cancelled'];
const LONGEST_TITLE = 200;

const projection = {
  ...{ title: 1, assignee: 1, createdBy: 1, status: 1, resolution: 1 },
  ...{ fixes: 1, fence: 1, originCommit: 1, mergeCommit: 1 },
  history: {
    $filter: { input: '$history', cond: { $in: ['$$this.action', [...telling, 'fix_created', 'claimed']] } },
  },
};

interface Wanted {
  projectId: string;
  since: Date;
  until: Date;
  taskIds: string[];
}

export async function readOutcomes(
  store: Store,
  { projectId, since, until, taskIds }: Wanted,
): Promise<Outcome[]> {
  const known = new Map<string, TaskRecord>();
  async function load(filter: Filter<TaskRecord>, hint?: string): Promise<void> {
    for await (const task of store.tasks.find({ ...filter, projectId }, { projection, hint }))
      known.set(task._id, task);
  }
  const loadIds = (ids: string[]) => load({ _id: { $in: ids.filter((id) => !known.has(id)) } });
  const fixIdsOf = ({ history }: TaskRecord) =>
    history.flatMap(({ action, detail }) => (action === 'fix_created' ? detail : []));

  const history = { $elemMatch: { action: { $in: telling }, at: { $gte: since, $lt: until } } };
  // In this order, so that a task which closes meanwhile is seen in one of the two.
  await load({ status: { $in: statuses.filter((it) => it !== 'closed') }, history }, 'listing');
  await load({ closedAt: { $gte: since }, history }, 'closed');
  await loadIds(taskIds);
  await loadIds([...known.values()].flatMap(({ fixes }) => fixes ?? []));
  const roots = [...known.values()].filter(({ fixes }) => !fixes);
  await loadIds(roots.flatMap(fixIdsOf));

  const inPeriod = ({ history: all }: TaskRecord) => all.filter(({ at }) => at >= since && at < until);
  return roots.map((root) => {
    const fixIds = fixIdsOf(root);
    const fixes = fixIds.flatMap((id) => known.get(id) ?? []);
    // A fix's other setbacks are in its root's history too.
    const entries = [
      ...inPeriod(root),
      ...fixes.flatMap(inPeriod).filter((it) => it.action === 'push_rejected'),
    ];
    return {
      id: root._id,
      title: root.title.length > LONGEST_TITLE ? `${root.title.slice(0, LONGEST_TITLE)}…` : root.title,
      // A task that is handed off or deferred has no assignee.
      agent:
        root.assignee ?? root.history.findLast(({ action }) => action === 'claimed')?.by ?? root.createdBy,
      status: root.resolution ?? root.status,
      fixIds,
      stints: [root, ...fixes].reduce((sum, { fence }) => sum + fence, root.originCommit ? 1 : 0),
      landedAt: entries.findLast(({ action }) => action === 'merged')?.at,
      commit: root.mergeCommit,
      setbacks: entries.flatMap(({ action: kind, detail, at }) =>
        setbacks.includes(kind) ? { kind, detail, at } : [],
      ),
    };
  });
}
