import { DAY_MS, EPOCH, ledgerStates, type World } from './world';

/* eslint-disable @typescript-eslint/no-explicit-any -- Records and replies of every shape pass through one table. */
export type Row = Record<string, any>;

/** One list call, and a plain model of it that reads every record and has no index, query or page. */
export interface ListCall {
  /** Of every project and cluster, in the order of the answer. */
  records: () => Promise<Row[]> | Row[];
  keeps?: (record: Row, query: Row) => unknown;
  /** Where a filter changes the order. */
  reorder?: (records: Row[], query: Row) => Row[];
  unordered?: true;
  /** What is compared, of a record and of an item of the reply. Both default to the id. */
  ofRecord?: (record: Row, query: Row) => unknown;
  ofItem?: (item: Row) => unknown;
  /** Defaults to the reply's first list. */
  itemsOf?: (reply: any) => Row[];
  /** What every request must have. */
  given?: Row;
  /** The values to try for each field of the request. */
  filters?: Record<string, unknown[]>;
  /** Defaults to the method of the same name. */
  sdk?: (steward: any, query: Row) => Promise<unknown>;
  /** The command, and the arguments for each field that it offers. */
  cli?: { command: string; flags: Record<string, string | ((value: any) => string[])>; given?: Row };
  /** The arguments for each field that the tool offers, and the ids in its result. */
  mcp?: {
    tool: string;
    fields: string[];
    args: (query: Row) => Row | undefined;
    ofRecord?: (record: Row) => unknown;
    ids: (result: any) => unknown[];
  };
}

const by =
  (...keys: ((record: Row) => any)[]) =>
  (a: Row, b: Row) =>
    keys.reduce((order, key) => order || Number(key(a) > key(b)) - Number(key(a) < key(b)), 0);
const among = (values: unknown[] | undefined, value: unknown) => !values || values.includes(value);
const is = (wanted: unknown, value: unknown) => wanted === undefined || wanted === value;
const nameOf = ({ name }: Row) => name;
const named = { ofRecord: nameOf, ofItem: nameOf };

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

/** Calls whose names suggest a list of records, and why each has no model here. */
export const notLists = {
  'ClaimService.findClaim': 'It reads one claim.',
  'ProblemService.listProblems': "It checks one process's servers.",
  'TreeService.findBase': 'It finds one commit.',
  'QueueStateService.findLandedRun': 'It finds one run.',
  'MirrorService.listClusters': 'It names every cluster, and takes no filter.',
  'MirrorService.listRemovedProjects': 'No project is removed here, and it takes no filter.',
  'RemovalService.listUnlanded': 'Several services answer it, each with its own rule. See projects.test.ts.',
  'RegenerationService.listRegenerations': 'No lockfile conflicts here. See test/ecosystems.',
  'PullService.listPulls': 'No origin is on a forge here. See test/long/own-pull-request-scenarios.ts.',
  'RunStateService.listRunners': 'One runner serves every cluster here, and it takes no filter.',
};

export function listCalls({ ours, sibling, projects, collection }: World): Record<string, ListCall> {
  const read =
    (service: string, name: string, ...keys: ((record: Row) => any)[]) =>
    async (): Promise<Row[]> =>
      (await collection(service, name).find().toArray()).sort(by(...keys));
  const newestFirst = (records: () => Promise<Row[]>) => async () => (await records()).reverse();
  const registry = (name: string, ...keys: ((record: Row) => any)[]) => read('agent-registry', name, ...keys);
  const ofEach = (records: (project: World['ours']) => Row[]) => () =>
    projects.flatMap((it) =>
      records(it).map((record) => ({ ...record, cluster: it.cluster, projectId: it.id })),
    );

  const tasks = read(
    'task',
    'tasks',
    (it) => it.priority,
    (it) => it.arrival,
  );
  const sessions = newestFirst(registry('sessions', (it) => it.reservedAt));
  const runs = newestFirst(registry('runs', (it) => it.createdAt));
  const memories = newestFirst(read('memory', 'memories', (it) => it.createdAt));
  const documents = read(
    'memory',
    'documents',
    (it) => it.category,
    (it) => it.title,
  );
  const kinds = [['bug'], ['warning', 'pattern']];
  const memoryStatuses = [['approved'], ['proposed', 'rejected']];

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

    'AgentService.listAgents': {
      records: registry('agents', nameOf),
      filters: { role: ['worker', 'steward', 'director'] },
      keeps: (agent, { role }) => is(role, agent.role),
      cli: { command: 'agent list', flags: { role: '--role' } },
    },
    'SessionService.listSessions': {
      records: sessions,
      filters: {
        agent: ['quick', 'slow', 'long'],
        taskId: [ours.queued, ours.running, sibling.running],
        running: [true],
      },
      keeps: (session, { agent, taskId, running }) =>
        (session.running || session.generation > 0 || session.note !== undefined) &&
        is(agent, session.agent) &&
        is(taskId, session.taskId) &&
        is(running, session.running),
      cli: {
        command: 'session list',
        flags: { agent: '--agent', taskId: '--task', running: '--running', limit: '--limit' },
      },
    },
    'SessionService.listPermissionRequests': {
      records: registry('questions'),
      keeps: ({ status, expiresAt, sessionId }) =>
        status === 'pending' && expiresAt > new Date() && sessionId !== 'ended',
    },
    'RunService.listRuns': {
      records: runs,
      filters: {
        agent: ['long', 'brief'],
        statuses: [['queued', 'cancelled'], ['completed'], ['running', 'completed']],
      },
      keeps: (run, { agent, statuses }) => is(agent, run.agent) && among(statuses, run.status),
      cli: { command: 'run list', flags: { agent: '--agent', statuses: '--status', limit: '--limit' } },
    },
    'PresenceService.listPresence': {
      records: ofEach(() => ['left', 'right', 'slow'].map((name) => ({ name }))),
      ofRecord: ({ projectId, name }) => [projectId, name],
      ofItem: ({ projectId, agent }) => [projectId, agent],
    },
    'MessageService.listChannels': {
      async records() {
        const agents = (await registry('agents')()).map((it) => ({ ...it, name: `@${it.name}` }));
        const others = ofEach(({ id }) => ['general', 'inbox', `of-${id}`].map((name) => ({ name })));
        return [...agents, ...others()].sort(by(nameOf));
      },
      ...named,
    },
    'MessageService.listMessages': {
      async records() {
        const channels = new Map((await registry('channels')()).map((it) => [it._id, it.name]));
        const messages = await registry('messages', (it) => it.sequence)();
        return messages.map((it) => ({ ...it, channel: channels.get(it.channelId) }));
      },
      given: { channel: 'general' },
      filters: { channel: ['inbox'], afterSequence: [2, 7, 99] },
      keeps: (message, { channel, afterSequence = 0 }) =>
        message.channel === channel && message.sequence > afterSequence,
      sdk: (steward, { channel, ...options }) => steward.getChannelMessages(channel, options),
      cli: {
        command: 'message list',
        flags: { channel: (name) => [name], afterSequence: '--after-sequence', limit: '--limit' },
      },
      ofRecord: ({ sequence, content }) => [sequence, content],
      ofItem: ({ sequence, content }) => [sequence, content],
      mcp: {
        tool: 'acs_read_messages',
        fields: ['channel', 'afterSequence'],
        args: ({ channel, afterSequence }) => ({ agent_id: 'left', channel, after_sequence: afterSequence }),
        ids: (result) => result.messages.map(({ sequence, content }) => [sequence, content]),
      },
    },
    'MessageService.listWebhooks': { records: registry('webhooks', (it) => it.createdAt) },
    'RoleService.listRoleDefinitions': { records: registry('roleDefinitions', nameOf) },
    'PlaybookService.listPlaybooks': {
      records: registry('playbooks', (it) => it.title),
      keeps: ({ title, version }) => title !== 'Gone' && (title !== 'Playbook of brief' || version === 2),
      ofRecord: ({ playbookId, version }) => [playbookId, version],
      ofItem: ({ id, version }) => [id, version],
    },
    'TokenService.listTokens': {
      records: registry('tokens', (it) => it.createdAt),
      keeps: (token) => !token.revokedAt,
    },
    'LimitService.listPools': { records: registry('pools', nameOf), ...named },
    'LimitService.listPausedAccounts': {
      records: registry('pauses', (it) => it.until),
      unordered: true,
      keeps: ({ until }) => until > new Date(),
      ofItem: ({ detail }) => detail,
    },
    'LimitService.listBudgets': {
      records: registry('budgets', ({ agent = '' }) => agent),
      ofRecord: ({ costUsd }) => costUsd,
      ofItem: ({ costUsd }) => costUsd,
    },
    'LimitService.getUsage': {
      records: registry('usage'),
      unordered: true,
      filters: {
        agent: ['quick', 'slow'],
        taskId: [ours.held[0], ours.landed, sibling.landed],
        since: [new Date(EPOCH + 1.5 * DAY_MS), new Date(EPOCH + 3 * DAY_MS)],
        groupBy: ['task', 'day', 'agent'],
      },
      keeps: (use, { agent, taskId, since = 0 }) =>
        is(agent, use.agent) && is(taskId, use.taskId) && use.at >= since,
      ofRecord: ({ inputTokens, taskId = '', agent, at }, { groupBy }) => [
        { task: taskId, agent, day: at.toISOString().slice(0, 10) }[groupBy as string] ?? 'total',
        inputTokens,
      ],
      itemsOf: ({ total, groups }) =>
        (groups.length > 0 ? groups : [{ key: 'total', ...total }]).flatMap((group) =>
          Array.from({ length: 16 }, (_, n) => 2 ** n)
            .filter((use) => (group.usage ?? group).inputTokens & use)
            .map((use) => ({ id: [group.key, use] })),
        ),
      cli: {
        command: 'usage',
        given: { groupBy: 'agent' },
        flags: {
          agent: '--agent',
          taskId: '--task',
          groupBy: '--by',
          since: (time) => ['--since', `${Math.round((Date.now() - time) / 3600_000)}h`],
        },
      },
    },

    'MemoryService.listMemories': {
      records: memories,
      filters: { statuses: memoryStatuses, kinds, flagged: [true] },
      keeps: (memory, query) =>
        among(query.statuses, memory.status) &&
        among(query.kinds, memory.kind) &&
        (!query.flagged || memory.flags.length > 0),
      cli: {
        command: 'memory list',
        flags: { statuses: '--status', kinds: '--kind', flagged: '--flagged', limit: '--limit' },
      },
    },
    'MemoryService.searchMemories': {
      records: memories,
      unordered: true,
      given: { query: '', scopePath: 'docs', limit: 50 },
      filters: { query: ['heron', 'walrus'], scopePath: ['src/cart'], statuses: memoryStatuses, kinds },
      keeps: (memory, { query, scopePath, statuses = ['proposed', 'approved'], kinds: wanted }) =>
        (query ? memory.title.includes(query) : memory.scopePath === scopePath) &&
        among(statuses, memory.status) &&
        among(wanted, memory.kind),
      ofItem: (hit) => (hit.memory ?? hit).id,
      sdk: (steward, { query, ...options }) => steward.searchMemories(query, options),
      cli: {
        command: 'memory search',
        flags: {
          query: (word) => (word ? [word] : []),
          scopePath: '--scope',
          statuses: '--status',
          kinds: '--kind',
          limit: '--limit',
        },
      },
      mcp: {
        tool: 'acs_search_memories',
        fields: ['query', 'scopePath', 'kinds'],
        args: ({ scopePath, ...rest }) => ({ ...rest, scope_path: scopePath }),
        ids: (result) => result.memories.map((it) => it.memory_id),
      },
    },
    'ErrorService.listErrors': {
      records: newestFirst(read('memory', 'errors', (it) => it.lastSeenAt)),
      filters: { statuses: [['open'], ['acknowledged', 'resolved']] },
      keeps: (error, { statuses }) => among(statuses, error.status),
      cli: { command: 'error list', flags: { statuses: '--status', limit: '--limit' } },
    },
    'DocumentService.listDocuments': {
      records: documents,
      filters: { withArchived: [true], withContent: [true] },
      keeps: (document, { withArchived }) => withArchived ?? !document.archived,
      ofRecord: ({ _id, content }, { withContent }) => [_id, withContent ? content : null],
      ofItem: ({ id, content = null }) => [id, content],
      cli: { command: 'document list', flags: { withArchived: '--all', limit: '--limit' } },
    },
    'DocumentService.listDocumentVersions': {
      records: async () => (await documents()).flatMap((it) => [1, 2].map((version) => ({ ...it, version }))),
      given: { document: 'Page 0' },
      filters: { document: ['Page 2'] },
      keeps: ({ title }, { document }) => title === document,
      ofRecord: ({ _id, version }) => [_id, version],
      ofItem: ({ id, version }) => [id, version],
      sdk: (steward, { document }) => steward.listDocumentVersions(document),
    },
    'DocumentService.searchDocuments': {
      records: documents,
      unordered: true,
      given: { query: 'walrus', limit: 50 },
      filters: { query: ['heron', 'ero', 'Empty'] },
      keeps: ({ archived, content }, { query }) => !archived && content.includes(query),
      ofItem: ({ document }) => document.id,
      sdk: (steward, { query, ...options }) => steward.searchDocuments(query, options),
      cli: { command: 'document search', flags: { query: (word) => [word], limit: '--limit' } },
      mcp: {
        tool: 'acs_search_documents',
        fields: ['query'],
        args: (query) => query,
        ids: (result) => result.documents.map((it) => it.document_id),
      },
    },

    'ProjectService.listProjects': {
      records: () => ofEach(({ id, name }) => [{ _id: id, name }])().sort(by(nameOf)),
    },
    'ProjectService.listSecrets': {
      records: ofEach(({ id }) => [{ name: `OF_${id.replace(/\W/g, '_')}` }]),
      ...named,
    },
    'ProjectService.listBranches': {
      records: ofEach(({ queued }) => [{ _id: queued }]),
      ofItem: ({ taskId }) => taskId,
    },
    'ProjectService.listCleanupRows': {
      records: ofEach(({ cluster, name }) =>
        ledgerStates.map((state, n) => ({ _id: `${cluster}/${name}/${n}.js`, state })),
      ),
      filters: { states: [['proposed'], ['done', 'wont-fix']] },
      keeps: (row, { states }) => among(states, row.state),
      ofItem: ({ path }) => path,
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
    'RegistryService.listSessions': { records: sessions, unordered: true, keeps: ({ running }) => running },
    'RunStateService.listOpenRuns': {
      records: runs,
      unordered: true,
      filters: { runId: projects.map(({ run }) => run) },
      keeps: ({ _id, status }, { runId }) => ['running', 'waiting'].includes(status) && is(runId, _id),
      ofItem: ({ runId }) => runId,
    },
    'RunStateService.listTriggers': {
      records: ofEach(({ id }) => [{ _id: id }]),
      unordered: true,
      itemsOf: ({ schedules }) => schedules,
      ofItem: ({ projectId }) => projectId,
    },
    'TreeService.listFiles': {
      records: ofEach(({ cluster, name }) =>
        ['.steward/backlog.md', 'a', `${cluster}-${name}`].map((_id) => ({ _id })),
      ),
      given: { projectId: ours.id },
      filters: { projectId: [sibling.id] },
      keeps: (file, { projectId }) => file.projectId === projectId,
      ofItem: (path) => path,
    },
  };
}
