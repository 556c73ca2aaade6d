import { RefusedError } from '@steward/api';
import { newEvent, newId } from '@steward/service';
import { isDispatched, type AgentRecord } from '../agents/agent';
import { updateAgent } from '../agents/agents';
import type { Context } from '../context';
import { readLimits } from '../limits/admission';
import { stopSessions } from './lifecycle';
import { insertSession } from './reserve';
import { runningFor, type SessionRecord } from './session';

/** An agent has one slot for a session that a person starts, apart from those for tasks and reviews. */
const INTERACTIVE_SLOT = -1;

type StartRequest = Pick<SessionRecord, 'kind' | 'initialPrompt' | 'workingDirectory' | 'request'>;

export async function requestSession(
  { store, mint }: Context,
  agent: AgentRecord,
  wanted: StartRequest,
): Promise<SessionRecord> {
  const { cluster, projectId, name, provider } = agent;
  const scope = { cluster, projectId };
  const directs = agent.role === 'director' || undefined;
  if (agent.workerMode === 'ephemeral') {
    throw new RefusedError(
      `${name} is an ephemeral worker, whose sessions dispatch starts. Create a task, or register a worker with --mode persistent.`,
      { reason: 'dispatched' },
    );
  }
  for (;;) {
    const earlier = wanted.request && (await store.sessions.findOne({ request: wanted.request }));
    if (earlier) return earlier;
    const running = await store.sessions.findOne({
      ...scope,
      running: true,
      ...(directs ? { directs } : { agent: name, slot: INTERACTIVE_SLOT }),
    });
    if (running) {
      const why = running.agent === name ? '' : ', and a project has one director at a time';
      throw new RefusedError(
        `${running.agent} is running already${why}. Run "steward agent attach ${running.agent}".`,
        { reason: 'session_running' },
      );
    }
    const { program, hold } = (await readLimits(store, scope))({ ...agent, stopped: false });
    if (hold || agent.maxConcurrentTasks === 0)
      throw new RefusedError(`${name} cannot start, as ${hold ?? 'its --max-concurrent is 0'}`, {
        reason: 'agent_held',
      });
    if (!program || provider === 'command') {
      throw new RefusedError(
        `${name} has no provider that can hold a conversation. Run "steward agent set ${name} --provider <claude-code, codex, opencode or acp>".`,
        { reason: 'no_provider' },
      );
    }
    const _id = newId('s', 16);
    const outbox = [newEvent('session_requested', scope, { sessionId: _id, agent: name })];
    const details = { _id, ...wanted, slot: INTERACTIVE_SLOT, directs, outbox };
    const session = await insertSession(store, mint, agent, program, details);
    store.relay.wake();
    if (session) return session;
  }
}

export async function stopAgent(context: Context, agent: AgentRecord): Promise<SessionRecord[]> {
  const { store } = context;
  // Read first, since a run's session ends with the run.
  const before = await store.sessions.find(runningFor(agent)).toArray();
  // Otherwise it would be given the same work again at once.
  if (isDispatched(agent) || agent.role === 'steward') await updateAgent(context, agent, { stopped: true });
  const sessions = new Map([...before, ...(await stopSessions(store, agent))].map((it) => [it._id, it]));
  return [...sessions.values()].map((session) => ({ ...session, stopRequested: true }));
}
