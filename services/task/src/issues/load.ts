import type { Filter } from 'mongodb';
import type { Store } from '../store';
import type { TaskRecord } from '../tasks/task';
import type { IssueRecord } from './record';
import { workOfGoal, workOfTask, type Member, type Work } from './work';

const projection = Object.fromEntries(
  [
    'status',
    'resolution',
    'planId',
    'fixId',
    'revertedBy',
    'mergeCommit',
    'merge.status',
    'merge.pullRequestUrl',
    'pull.url',
  ].map((path) => [path, 1]),
);

/** Returns what gives the work of each of these issues. */
export async function readWork(
  { tasks }: Store,
  records: IssueRecord[],
): Promise<(record: IssueRecord) => Work | undefined> {
  const read = (filter: Filter<TaskRecord>) =>
    tasks.find(filter).project<Member & { planId?: string }>(projection).toArray();
  const [taskIds, planIds] = [
    records.flatMap((it) => it.taskId ?? []),
    records.flatMap((it) => it.planId ?? []),
  ];
  const planned = planIds.length > 0 ? await read({ planId: { $in: planIds } }) : [];
  const known = new Map(planned.map((task) => [task._id, task]));
  const linksOf = (found: Member[]) =>
    found.flatMap((it) => [it.fixId, it.revertedBy].flatMap((id) => id ?? []));
  for (let ids = [...taskIds, ...linksOf(planned)]; ids.length > 0;) {
    const found = await read({ _id: { $in: ids } });
    for (const task of found) known.set(task._id, task);
    ids = linksOf(found).filter((id) => !known.has(id));
  }

  const find = (id = '') => known.get(id);
  return (record) => {
    if (record.planId) {
      const own = planned.filter(({ planId }) => planId === record.planId);
      return workOfGoal(
        record,
        own.map((task) => workOfTask(task, find)),
      );
    }
    const task = find(record.taskId);
    return task && workOfTask(task, find);
  };
}
