import { isDuplicate } from '@steward/service';
import type { Actor } from '../context';
import { blockBy } from '../dependencies/dependencies';
import { importedHolder } from '../imports/keys';
import { joinPlan } from '../plans/plans';
import type { Store } from '../store';
import { changeTasks, derive, remember, taskEvent } from './change';
import { newTask, type NewTask, type TaskRecord } from './task';

type Request = Omit<NewTask, 'cluster' | 'createdBy'> & { after: string[] };

export async function createTask(
  store: Store,
  actor: Actor,
  { after, ...fields }: Request,
): Promise<TaskRecord> {
  function build(): TaskRecord {
    const { cluster, name: createdBy, runId } = actor;
    const task = newTask({ ...fields, cluster, createdBy, runId, heldKey: fields.key });
    remember(task, actor.request);
    return task;
  }

  // A task that relies on no other record needs no transaction.
  async function insertAlone(): Promise<TaskRecord> {
    const task = build();
    task.outbox.push(taskEvent(task, 'task_created'));
    derive(task);
    await store.tasks.insertOne(task);
    store.announce();
    return task;
  }

  const insertLinked = () =>
    changeTasks(store, actor, async (change) => {
      const task = change.add(build());
      if (task.planId) await joinPlan(change, task, task.planId);
      await blockBy(change, task, after);
      return task;
    });

  const imported = fields.key && (await importedHolder(store, fields.projectId, fields.key));
  if (imported) return imported;
  for (;;) {
    try {
      return await (after.length > 0 || fields.planId ? insertLinked() : insertAlone());
    } catch (error) {
      if (!isDuplicate(error)) throw error;
      const earlier = actor.request && (await store.tasks.findOne({ requests: actor.request }));
      if (earlier) return earlier;
      const holder =
        fields.key && (await store.tasks.findOne({ projectId: fields.projectId, heldKey: fields.key }));
      if (holder) return holder;
    }
  }
}
