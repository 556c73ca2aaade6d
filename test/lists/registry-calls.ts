import { among, by, is, nameOf, named, recordsOf, type ListCall } from './model';
import { DAY_MS, EPOCH, type World } from './world';

export function registryCalls(world: World): Record<string, ListCall> {
  const { ours, sibling, projects } = world;
  const { registry, ofEach, sessions, runs } = recordsOf(world);

  return {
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
  };
}
