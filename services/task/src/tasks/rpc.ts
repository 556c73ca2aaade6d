import { limits, PermissionDeniedError } from '@steward/api';
import { TaskServiceDefinition } from '@steward/api/task/v1/task';
import { asAgentIn, endpoint, field, hasRole, inReplies, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { holdClaim } from '../claims/holding';
import { asAgentOn } from '../claims/names';
import { claimHandlers, claimReference } from '../claims/rpc';
import { actorOf, type Context } from '../context';
import { addDependency, removeDependency } from '../dependencies/dependencies';
import { importHandlers } from '../imports/rpc';
import { messageHandlers } from '../messages/rpc';
import { tellOfEdit } from '../messages/tell';
import { findSimilarTasks } from '../similar/find';
import { findShown, readBounded } from '../reviews/diff';
import { changeTask, type Change } from './change';
import { createTask } from './create';
import { taskFields } from './fields';
import { statuses } from './life';
import { orders } from './order';
import { getTask, listTasks } from './read';
import { reopenTask } from './reopen';
import { taskStats } from './stats';
import { toTask, type TaskRecord } from './task';
import { refuseOwnCriteria, updateTask } from './update';
import { watchTasks } from './watch';
import { cancelTask, closeTask, deferTask } from './withdraw';

const HOUR_MS = 3600_000;

const byId = z.object({ id: field.reference });
const mutation = byId.extend({ requestId: field.requestId });
const withReason = mutation.extend({ reason: field.text(limits.note) });
const dependency = mutation.extend({ after: field.reference });
const inProject = z.object({ project: field.projectReference });
const replaced = <List extends z.ZodType<string[]>>(list: List) =>
  z.preprocess((wrapped?: { values: string[] }) => wrapped?.values, list.optional());

export function taskEndpoint(context: Context): Endpoint {
  const { store, findProject, peers } = context;

  function operatorRule<Input extends z.output<typeof mutation>>(
    action: string,
    input: z.ZodType<Input>,
    rule: (change: Change, task: TaskRecord, input: Input) => Promise<void> | void,
  ) {
    return rpc('operator', input, async (parsed, call) => ({
      task: toTask(
        await changeTask(store, actorOf(call, action, parsed.requestId), parsed.id, (task, change) =>
          rule(change, task, parsed),
        ),
      ),
    }));
  }

  async function requireTarget(
    cluster: string,
    projectId: string,
    target: string | undefined,
  ): Promise<void> {
    if (target) await peers(cluster).mirror.resolveTarget({ projectId, target });
  }

  return endpoint(TaskServiceDefinition, {
    ...claimHandlers(context),
    ...messageHandlers(context),

    createTask: rpc(
      'agent',
      inProject.extend({
        ...taskFields,
        priority: taskFields.priority.optional(),
        planId: field.reference.optional(),
        target: field.branchName.optional(),
        key: field.requiredText(limits.title).optional(),
        notBefore: z.date().optional(),
        requestId: field.requestId,
      }),
      async ({ project, requestId, ...fields }, call) => {
        if (call.recurring) fields.key ??= `${call.name}/${fields.title}`;
        const { id: projectId } = await findProject(call.cluster, project);
        await requireTarget(call.cluster, projectId, fields.target);
        const actor = actorOf(await asAgentIn(context, call, projectId), 'create', requestId);
        return { task: toTask(await createTask(store, actor, { projectId, ...fields })) };
      },
    ),

    ...importHandlers(context),

    getTask: rpc(['reader', 'runner'], byId, async ({ id }, { cluster }) => ({
      task: toTask(await getTask(store, cluster, id)),
    })),

    getTaskHistory: rpc(['reader', 'runner'], byId, async ({ id }, { cluster }) => ({
      entries: (await getTask(store, cluster, id)).history,
    })),

    getTaskDiff: rpc(
      'reader',
      byId.extend({ path: field.requiredText(4096).optional() }),
      async ({ id, path }, { cluster }) => readBounded(context, await findShown(context, cluster, id), path),
    ),

    getTaskStats: rpc(
      'reader',
      inProject.extend({
        periods: field.integer(0, 100),
        periodMs: field.integer(1000, 31 * 24 * HOUR_MS).default(HOUR_MS),
      }),
      async ({ project, periods, periodMs }, { cluster }) =>
        taskStats(store, (await findProject(cluster, project)).id, periods, periodMs),
    ),

    listTasks: rpc(
      ['reader', 'runner'],
      inProject.extend({
        statuses: z.array(field.oneOf(statuses)),
        assignee: field.reference.optional(),
        planId: field.reference.optional(),
        tag: field.reference.optional(),
        runId: field.reference.optional(),
        sort: field.oneOf(orders).optional(),
        ready: z.boolean(),
        search: field.text(200),
        lastClosed: z.boolean(),
        brief: z.boolean(),
        pageSize: field.pageSize,
        pageToken: field.text(300),
      }),
      async ({ project, brief, ...listing }, { cluster }) => {
        const { records, nextPageToken } = await listTasks(
          store,
          (await findProject(cluster, project)).id,
          listing,
        );
        const left = brief && {
          description: '',
          acceptance: '',
          summary: undefined,
          notes: [],
          messages: [],
        };
        return { tasks: records.map((task) => toTask({ ...task, ...left })), nextPageToken };
      },
    ),

    findSimilarTasks: rpc(
      'reader',
      inProject.extend({
        title: field.text(limits.title),
        files: field.paths,
        excludeId: field.reference.optional(),
      }),
      async ({ project, ...subject }, { cluster }) => ({
        tasks: await findSimilarTasks(context, cluster, (await findProject(cluster, project)).id, subject),
      }),
    ),

    watchTasks: rpc(
      'reader',
      z.object({ ids: field.list(field.reference, limits.watchedTasks).min(1, 'must name a task') }),
      async function* ({ ids }, { cluster, signal }) {
        for await (const changed of watchTasks(store, cluster, ids, signal)) {
          const groups = inReplies(changed);
          for (const group of groups) yield { tasks: group.map(toTask), more: group !== groups.at(-1) };
        }
      },
    ),

    updateTask: rpc(
      'agent',
      mutation.extend({
        ...claimReference,
        title: taskFields.title.optional(),
        description: taskFields.description.optional(),
        acceptance: taskFields.acceptance.optional(),
        priority: taskFields.priority.optional(),
        tags: replaced(taskFields.tags),
        files: replaced(taskFields.files),
        commitMessage: taskFields.description.optional(),
        addAfter: taskFields.after,
        removeAfter: taskFields.after,
        target: z.preprocess((target) => (target === '' ? null : target), field.branchName.nullish()),
        now: z.boolean(),
      }),
      async ({ id, requestId, agent, fence, target, addAfter, removeAfter, now, ...edits }, call) => {
        if (addAfter.length + removeAfter.length > 0 && !hasRole(call, 'operator'))
          throw new PermissionDeniedError("changing a task's dependencies needs the operator role");
        if (target)
          await requireTarget(call.cluster, (await getTask(store, call.cluster, id)).projectId, target);
        const actor = actorOf(await asAgentOn(context, call, { id, agent }), 'update', requestId);
        const updated = await changeTask(store, actor, id, async (task, change) => {
          const asHolder = agent !== undefined || fence !== undefined || !hasRole(call, 'operator');
          if (asHolder) holdClaim(change, task, call, { agent, fence });
          refuseOwnCriteria(task, call, edits);
          if (!asHolder) await tellOfEdit(change, task, edits, now);
          await updateTask(change, task, { ...edits, target: target === null ? '' : target });
          for (const it of removeAfter) if (task.after.includes(it)) removeDependency(change, task, it);
          for (const it of addAfter) await addDependency(change, task, it);
        });
        return { task: toTask(updated) };
      },
    ),

    addDependency: operatorRule('add-dependency', dependency, (change, task, { after }) =>
      addDependency(change, task, after),
    ),
    removeDependency: operatorRule('remove-dependency', dependency, (change, task, { after }) =>
      removeDependency(change, task, after),
    ),
    closeTask: operatorRule('close', withReason, (change, task, { reason }) =>
      closeTask(change, task, reason),
    ),
    cancelTask: operatorRule('cancel', withReason, (change, task, { reason }) =>
      cancelTask(change, task, reason),
    ),
    deferTask: operatorRule('defer', withReason, (change, task, { reason }) =>
      deferTask(change, task, 'requested', reason || `set aside by ${change.actor.name}`),
    ),
    reopenTask: operatorRule('reopen', mutation, reopenTask),
  });
}
