import { among, by, is, named, recordsOf, type ListCall, type Row } from './model';
import { DAY_MS, type World } from './world';

const taskOrders: Record<string, ((task: Row) => unknown)[]> = {
  id: [],
  title: [({ title }) => title.toLowerCase()],
  status: [
    ({ status }) => ['open', 'in_progress', 'review', 'deferred', 'closed'].indexOf(status),
    (task) => task.resolution ?? task.merge?.status ?? '',
    ({ status, blockedBy }) => status === 'open' && blockedBy.length > 0,
  ],
  priority: [({ priority }) => priority, ({ arrival }) => arrival],
  assignee: [({ assignee = '' }) => assignee],
  created: [({ createdAt }) => createdAt],
  updated: [({ updatedAt }) => updatedAt],
};

function sortTasks(tasks: Row[], sort: string): Row[] {
  tasks.sort(by(...taskOrders[sort.replace('-', '')]!, ({ _id }) => _id));
  if (sort.startsWith('-')) tasks.reverse();
  return tasks.sort(by(({ assignee }) => sort.endsWith('assignee') && !assignee));
}

export function taskCalls(world: World): Record<string, ListCall> {
  const { ours, sibling, projects } = world;
  const { read, newestFirst, ofEach, tasks } = recordsOf(world);

  return {
    'TaskService.listTasks': {
      records: tasks,
      filters: {
        statuses: [
          ['in_progress'],
          ['open'],
          ['review'],
          ['closed'],
          ['deferred'],
          ['open', 'closed', 'in_progress'],
        ],
        assignee: ['left', 'right', 'quick', 'nobody'],
        planId: [...ours.plans, sibling.plans[0]],
        tag: ['api', 'ui'],
        ready: [true],
        search: [
          'cart',
          'CAFÉ task',
          'a.c',
          ours.held[0],
          sibling.held[0],
          ours.held[1]!.slice(4, 9).toUpperCase(),
        ],
        runId: [ours.run, sibling.run],
        sort: Object.keys(taskOrders).flatMap((key) => [`-${key}`, key]),
        lastClosed: [true],
        brief: [true],
      },
      keeps: (task, { statuses, assignee, planId, tag, runId, ready, search = '', lastClosed }) =>
        !task.staged &&
        among(statuses, task.status) &&
        (is(assignee, task.assignee) || assignee === task.reviewer) &&
        is(planId, task.planId) &&
        is(runId, task.runId) &&
        (!tag || task.tags.includes(tag)) &&
        (!ready ||
          (task.status === 'open' && task.blockedBy.length === 0 && task.planId !== ours.plans[1])) &&
        (task._id.includes(search.toLowerCase()) ||
          search
            .toLowerCase()
            .split(' ')
            .every((word) => task.title.toLowerCase().includes(word))) &&
        (!lastClosed || task.status === 'closed'),
      reorder: (all, { lastClosed, sort }) =>
        sort
          ? sortTasks(all, sort)
          : lastClosed
            ? all
                .sort(
                  by(
                    (it) => it.closedAt,
                    (it) => it._id,
                  ),
                )
                .reverse()
            : all,
      ofRecord: ({ _id, description }, { brief }) => [_id, brief ? '' : description],
      ofItem: ({ id, description }) => [id, description],
      cli: {
        command: 'task list',
        flags: {
          statuses: '--status',
          assignee: '--assignee',
          planId: '--plan',
          tag: '--tag',
          runId: '--run',
          search: '--search',
          sort: '--sort',
          limit: '--limit',
        },
      },
      mcp: {
        tool: 'acs_list_work',
        fields: ['statuses', 'ready', 'assignee', 'planId', 'tag'],
        args({ statuses, ready, planId, ...rest }) {
          const names = { open: 'todo', review: 'in_review', closed: 'done' };
          if (ready ? statuses : statuses?.length !== 1) return undefined;
          return {
            ...rest,
            plan_id: planId,
            status: ready ? 'ready' : (names[statuses[0]] ?? statuses[0]),
            limit: 200,
          };
        },
        ofRecord: ({ _id }) => _id,
        ids: (result) => result.tasks.map((it) => it.task_id),
      },
    },
    'TaskService.findSimilarTasks': {
      records: tasks,
      unordered: true,
      given: { title: 'Rotate signing certificates' },
      filters: { title: ['Unrelated'], files: [['keys'], ['elsewhere']], excludeId: ours.twins },
      keeps: (task, { title, files = [], excludeId }) =>
        !task.staged &&
        task.status !== 'closed' &&
        task._id !== excludeId &&
        (task.title === title || task.files.some((file) => file.startsWith(`${files[0]}/`))),
      ofItem: ({ task }) => task.id,
    },
    'PlanService.listPlans': {
      records: read('task', 'plans', (it) => it.createdAt),
      filters: { brief: [true] },
      ofRecord: ({ _id, description }, { brief }) => [_id, brief ? '' : description],
      ofItem: ({ id, description }) => [id, description],
      sdk: (steward, { brief }) => !brief && steward.listPlans(),
    },
    'QueueService.listGates': {
      records: newestFirst(read('task', 'gates', (it) => it.startedAt)),
      filters: { taskId: [ours.landed, ours.queued, sibling.landed] },
      keeps: (gate, { taskId }) => !taskId || gate.taskIds.includes(taskId),
      cli: { command: 'queue gates', flags: { taskId: '--task', limit: '--limit' } },
    },
    'QueueService.listFlakyTests': {
      records: newestFirst(read('task', 'testHistories', (it) => it.flakes?.at(-1).at ?? 0)),
      keeps: ({ flakes }) => Date.now() - flakes?.at(-1).at < 14 * DAY_MS,
      ...named,
      cli: { command: 'queue flaky', flags: {} },
    },
    'LockService.listLocks': {
      async records() {
        const held = (await tasks()).filter(({ claim }) => claim).map(({ _id }) => _id);
        // The freed ones may be deleted at any moment.
        return (await read('lock', 'locks', (it) => it.path)()).filter(({ taskId }) => held.includes(taskId));
      },
      filters: {
        taskId: [...ours.held, sibling.held[0]],
        paths: [['left'], ['both'], ['right', 'both/0/a.ts']],
      },
      keeps: (lock, { taskId, paths }) =>
        is(taskId, lock.taskId) && (!paths || paths.some((path) => `${lock.path}/`.startsWith(`${path}/`))),
      ofRecord: ({ taskId, path }) => [taskId, path],
      ofItem: ({ taskId, path }) => [taskId, path],
      cli: { command: 'lock list', flags: { taskId: '--task', paths: (paths) => paths, limit: '--limit' } },
    },

    'ClaimService.listClaims': {
      records: tasks,
      unordered: true,
      given: { projectId: ours.id },
      filters: {
        projectId: [sibling.id, projects[2].id],
        taskIds: [ours.held.slice(0, 3), [ours.running, ours.queued, sibling.running]],
        agent: ['left', 'slow'],
      },
      keeps: (task, { projectId, taskIds, agent }) =>
        task.projectId === projectId && task.claim && among(taskIds, task._id) && is(agent, task.claim.agent),
      ofItem: ({ taskId }) => taskId,
    },
    'WorkService.renewSessionClaims': {
      records: ofEach(({ running, session }) => [{ _id: running, session }]),
      given: { sessionId: ours.session },
      filters: { sessionId: [sibling.session, projects[2].session] },
      keeps: ({ session }, { sessionId }) => session === sessionId,
      ofItem: ({ taskId }) => taskId,
    },
    'QueueStateService.listActiveQueues': {
      records: ofEach(({ id }) => [{ _id: id }]),
      unordered: true,
      filters: { projectId: projects.map(({ id }) => id) },
      keeps: ({ _id }, { projectId }) => is(projectId, _id),
      ofItem: ({ projectId }) => projectId,
    },
  };
}
