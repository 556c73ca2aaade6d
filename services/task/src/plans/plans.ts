import { InvalidInputError, NotFoundError, RefusedError } from '@steward/api';
import { PlanProgress, type Plan } from '@steward/api/task/v1/plan';
import { isDuplicate, newId } from '@steward/service';
import type { Actor } from '../context';
import { type PlanRecord } from '../records';
import type { Store } from '../store';
import { changeTasks, type Change } from '../tasks/change';
import type { TaskRecord } from '../tasks/task';

function noSuchPlan(id: string, field: string): NotFoundError {
  return new NotFoundError(`no plan has the id "${id}"`, { field });
}

export async function createPlan(
  store: Store,
  { cluster, name, request }: Actor,
  fields: Pick<PlanRecord, 'projectId' | 'title' | 'description' | 'draft'>,
): Promise<PlanRecord> {
  const plan = {
    _id: newId('pl'),
    cluster,
    ...fields,
    version: 0,
    request,
    createdBy: name,
    createdAt: new Date(),
  };
  try {
    await store.plans.insertOne(plan);
    return plan;
  } catch (error) {
    const earlier = isDuplicate(error, 'request') && (await store.plans.findOne({ request }));
    if (earlier) return earlier;
    throw error;
  }
}

export async function getPlan(store: Store, cluster: string, id: string): Promise<PlanRecord> {
  const plan = await store.plans.findOne({ cluster, _id: id });
  if (!plan) throw noSuchPlan(id, 'id');
  return plan;
}

export async function joinPlan({ store, session }: Change, task: TaskRecord, planId: string): Promise<void> {
  const plan = await store.plans.findOneAndUpdate(
    { cluster: task.cluster, _id: planId },
    { $inc: { version: 1 } },
    { session },
  );
  if (!plan) throw noSuchPlan(planId, 'planId');
  if (plan.projectId !== task.projectId) {
    throw new InvalidInputError(`planId names ${planId}, which belongs to another project`, {
      field: 'planId',
    });
  }
  if (plan.withdrawn)
    throw new RefusedError(`${planId} takes no more tasks, as ${plan.withdrawn}`, {
      reason: 'plan_withdrawn',
    });
  if (plan.issue) task.issue = plan.issue;
  if (plan.draft) task.inDraftPlan = true;
}

export function activatePlan(store: Store, actor: Actor, id: string): Promise<PlanRecord> {
  return changeTasks(store, actor, async (change) => {
    const plan = await store.plans.findOneAndUpdate(
      { cluster: actor.cluster, _id: id },
      { $set: { draft: false } },
      { session: change.session, returnDocument: 'after' },
    );
    if (!plan) throw noSuchPlan(id, 'id');
    for (const task of await change.find({ planId: id, inDraftPlan: true })) delete task.inDraftPlan;
    return plan;
  });
}

export async function describePlans(store: Store, plans: PlanRecord[]): Promise<Plan[]> {
  const counts = await store.tasks
    .aggregate<{ _id: { planId: string; status: TaskRecord['status'] }; count: number }>([
      { $match: { planId: { $in: plans.map(({ _id }) => _id) } } },
      { $group: { _id: { planId: '$planId', status: '$status' }, count: { $sum: 1 } } },
    ])
    .toArray();

  return plans.map((plan) => {
    const progress = PlanProgress.create();
    for (const { _id, count } of counts.filter(({ _id }) => _id.planId === plan._id)) {
      progress[_id.status === 'in_progress' ? 'inProgress' : _id.status] = count;
      progress.total += count;
    }
    const completed = progress.total > 0 && progress.closed === progress.total;
    return {
      ...plan,
      id: plan._id,
      progress,
      status: plan.draft ? 'draft' : completed ? 'completed' : 'active',
    };
  });
}
