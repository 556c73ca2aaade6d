import { StewardError } from '@steward/api';
import type { GetWaitingResponse, Omission, WaitingItem } from '@steward/api/agent_registry/v1/digest';
import type { Project } from '@steward/api/git/v1/project';
import { cachedUntil } from '@steward/service';
import type { Context } from '../context';
import { currentPauses } from '../limits/accounts';
import { commandToRaise, describeSpent, listBudgets } from '../limits/budgets';
import { INBOX } from '../messages/channels';
import { pendingDecisions } from '../runs/cleanup';
import { liveRunners } from '../runners/runners';
import type { Scope } from '../scope';
import { pendingRequests } from '../sessions/permissions';
import type { Store } from '../store';

export type ReadWaiting = (cluster: string, project: Project, limit: number) => Promise<GetWaitingResponse>;

const LONGEST_MESSAGE = 500;
const LEDGER_TTL_MS = 10_000;
const promptly = { timeoutMs: 5000 };

export const omission = (kind: string, count: number): Omission[] =>
  count > 0
    ? [{ kind, count, message: `${count} more (${kind}) ${count === 1 ? 'is' : 'are'} not listed.` }]
    : [];

/** Returns what reads all that waits for a person. What another service cannot tell now is named as missing. */
export function waitingReader(context: Context): ReadWaiting {
  const { store, runtime } = context;
  const ledgers = cachedUntil<string[]>(runtime.bus, ['main_branch_updated'], LEDGER_TTL_MS);

  async function proposedRows({ cluster, projectId: project }: Scope): Promise<string[]> {
    const ids: string[] = [];
    let pageToken = '';
    do {
      const page = await runtime
        .peers(cluster)
        .projects.listCleanupRows({ project, states: ['proposed'], pageToken }, promptly);
      ids.push(...page.rows.map(({ id }) => id));
      pageToken = page.nextPageToken;
    } while (pageToken);
    return ids;
  }

  async function deadCode(scope: Scope): Promise<WaitingItem[]> {
    const proposed = await ledgers(scope.projectId, () => proposedRows(scope));
    if (proposed.length === 0) return [];
    const decisions = await pendingDecisions(context, scope);
    const decided = new Set(decisions.flatMap(({ trigger }) => trigger.data.ids?.split(' ') ?? []));
    const { length } = proposed.filter((id) => !decided.has(id));
    const message = `${length} ${length === 1 ? 'row of dead code waits' : 'rows of dead code wait'} for a decision.`;
    return length > 0
      ? [{ kind: 'dead_code', id: scope.projectId, message, next: 'steward cleanup list --state proposed' }]
      : [];
  }

  return async (cluster, project, limit) => {
    const scope = { cluster, projectId: project.id };
    const flag = await runtime.projects.flagFor(cluster, project);
    const omitted: Omission[] = [];
    const unreadable = (kind: string, what: string) => (error: unknown) => {
      if (!(error instanceof StewardError)) throw error;
      omitted.push({ kind, message: `${what} could not be read: ${error.message}` });
      return undefined;
    };
    const [questions, stops, needs, dead, inbox] = await Promise.all([
      questionsIn(store, scope),
      stopsIn(store, scope, flag),
      runtime
        .peers(cluster)
        .outcomes.getNeeds({ projectId: project.id, limit })
        .catch(unreadable('tasks', 'The tasks and queues that wait')),
      deadCode(scope).catch(unreadable('dead_code', 'The ledger of dead code')),
      unreadIn(store, scope, flag, limit),
    ]);

    const more = new Map(Object.entries({ ...needs?.omitted, message: inbox.rest }));
    const listed = new Map<string, number>();
    const waiting = [
      ...questions,
      ...stops,
      ...(needs?.waiting ?? []),
      ...(dead ?? []),
      ...inbox.items,
    ].filter(({ kind }) => {
      listed.set(kind, (listed.get(kind) ?? 0) + 1);
      const fits = (listed.get(kind) ?? 0) <= limit;
      if (!fits) more.set(kind, (more.get(kind) ?? 0) + 1);
      return fits;
    });
    return { waiting, omitted: [...[...more].flatMap(([kind, count]) => omission(kind, count)), ...omitted] };
  };
}

async function questionsIn(store: Store, scope: Scope): Promise<WaitingItem[]> {
  const [requests, runs] = await Promise.all([
    pendingRequests(store, scope),
    store.runs
      .find({ ...scope, status: 'waiting' }, { projection: { agent: 1, steps: 1 }, sort: { rank: -1 } })
      .toArray(),
  ]);
  return [
    ...requests.map(({ id, agent, taskId, description }) => ({
      kind: 'permission_request',
      id,
      taskId,
      message: `${agent} asks for permission: ${description}`,
      next: `steward permission allow ${id}`,
    })),
    ...runs.flatMap(({ _id: id, agent = '', steps }) =>
      steps.flatMap(({ kind, status, answeredBy, question = '' }, index) =>
        kind === 'ask' && status === 'waiting' && !answeredBy
          ? {
              kind: 'question',
              id,
              number: index + 1,
              message: `${agent} asks: ${question}`,
              next: `steward run answer ${id} yes --step ${index + 1}`,
            }
          : [],
      ),
    ),
  ];
}

async function stopsIn(store: Store, scope: Scope, flag: string): Promise<WaitingItem[]> {
  const [runners, pauses, budgets] = await Promise.all([
    liveRunners(store, scope.cluster),
    currentPauses(store, scope.cluster),
    listBudgets(store, scope),
  ]);
  const noRunner = {
    kind: 'no_runner',
    id: scope.cluster,
    message: 'No runner is alive.',
    next: 'steward status',
  };
  return [
    ...(runners.length === 0 ? [noRunner] : []),
    ...pauses
      .filter(({ projectId = scope.projectId }) => projectId === scope.projectId)
      .map(({ provider, executable, model, reason, until, detail }) => {
        const id = [provider, executable, model].filter(Boolean).join(' ');
        const message = `${id} is paused (${reason}) until ${until.toISOString()}: ${detail}`;
        return { kind: 'account_paused', id, message, next: 'steward account resume' };
      }),
    ...budgets
      .filter(({ exhausted }) => exhausted)
      .map((budget) => ({
        kind: 'budget',
        id: budget.agent ?? scope.projectId,
        message: `No session starts, since ${describeSpent(budget)}.`,
        next: commandToRaise(budget) + flag,
      })),
  ];
}

/** The oldest first. Those that tell of a state are passed over, since that state is listed for as long as it lasts. */
async function unreadIn({ channels, settledMessages }: Store, scope: Scope, flag: string, limit: number) {
  const inbox = await channels.findOne({ ...scope, name: INBOX });
  if (!inbox) return { items: [], rest: 0 };
  const unread = { channelId: inbox._id, sequence: { $gt: inbox.readSequence }, ofState: { $ne: true } };
  const messages = await settledMessages.find(unread, { sort: { sequence: 1 }, limit }).toArray();
  return {
    rest: messages.length < limit ? 0 : (await settledMessages.countDocuments(unread)) - limit,
    items: messages.map(({ _id: id, sequence: number, taskId, kind, sender, content }) => {
      const text = content.length > LONGEST_MESSAGE ? `${content.slice(0, LONGEST_MESSAGE)}…` : content;
      const message = `Unread ${kind} from ${sender}: ${text}`;
      return { kind: 'message', id, number, taskId, message, next: `steward inbox${flag}` };
    }),
  };
}
