import type { ReadTranscriptRequest, ReadTranscriptResponse } from '@steward/api/agent_registry/v1/session';
import type { ReportSessionRequest } from '@steward/api/internal/agent_registry/v1/session';
import { whenChanged } from '@steward/service';
import type { Context } from '../context';
import { announceExhaustion } from '../limits/budgets';
import { recordUsage } from '../limits/usage';
import { getById } from '../queries';
import type { Store } from '../store';

const KEPT_HEAD = 200_000;
const KEPT_TAIL = 2_000_000;
/** What an entry counts for beside its text, so that many short ones are bounded too. */
const ENTRY_OVERHEAD = 50;

export async function reportSession(
  context: Context,
  cluster: string,
  report: ReportSessionRequest,
): Promise<{ order?: 'stop' | 'lost'; outdated?: true }> {
  const { store } = context;
  const { sessionId, generation, sequence, entries, usage, bookmark, commit } = report;
  const session = await getById(store.sessions, 'session', cluster, sessionId);
  const { projectId, agent, transcriptLength: start } = session;
  // What was spent counts even if the session has moved on.
  if (usage) {
    const scope = { cluster, projectId };
    const [_id, taskId] = [`${sessionId}/${generation}/${sequence}`, report.taskId ?? session.taskId];
    await recordUsage(context, { _id, ...scope, sessionId, agent, taskId, ...usage, at: new Date() });
    await announceExhaustion(context, scope, agent);
  }
  if (generation !== session.generation) return { order: 'lost', outdated: true };
  if (commit ?? entries.some(({ kind }) => kind === 'tool'))
    context.runtime.noteActivity({ cluster, role: 'agent', tokenId: sessionId, sessionId }, undefined, true);

  if (sequence > session.sequence && (entries.length > 0 || bookmark || commit)) {
    const end = entries.reduce((length, { text }) => length + text.length + ENTRY_OVERHEAD, start);
    if (end > start)
      await store.transcripts.replaceOne(
        { sessionId, start },
        { sessionId, start, end, entries },
        { upsert: true },
      );
    await store.sessions.updateOne(
      { _id: sessionId, generation, transcriptLength: start },
      { $set: { sequence, transcriptLength: end, bookmark, commit } },
    );
    if (end > KEPT_HEAD + KEPT_TAIL)
      await store.transcripts.deleteMany({
        sessionId,
        start: { $gte: KEPT_HEAD },
        end: { $lte: end - KEPT_TAIL },
      });
    store.activity.emit('write');
  }
  if (!session.running) return { order: 'lost' };
  return session.stopRequested ? { order: 'stop' } : {};
}

export async function* readTranscript(
  store: Store,
  cluster: string,
  { sessionId, follow, after, last, before = Infinity }: ReadTranscriptRequest,
  signal: AbortSignal,
): AsyncGenerator<ReadTranscriptResponse> {
  const length = Math.min(
    before,
    (await getById(store.sessions, 'session', cluster, sessionId)).transcriptLength,
  );
  const earliest = last
    ? await store.transcripts.findOne(
        { sessionId, start: { $lte: length - last } },
        { sort: { start: -1 }, projection: { start: 1 } },
      )
    : null;
  let position = Math.max(after, earliest?.start ?? 0);
  // Tells a client that it has been reached, even if there is nothing to read yet.
  yield { entries: [], position, start: position };
  for await (const _ of whenChanged(store.activity, signal)) {
    const { running, transcriptLength } = await getById(store.sessions, 'session', cluster, sessionId);
    const unread = { sessionId, start: { $gte: position, $lt: Math.min(before, transcriptLength) } };
    for await (const { start, end, entries } of store.transcripts.find(unread).sort({ start: 1 })) {
      const gap = {
        at: entries[0]?.at,
        kind: 'notice',
        text: `About ${start - position} characters were dropped here.`,
      };
      yield { entries: start > position ? [gap, ...entries] : entries, position: end, start: position };
      position = end;
    }
    if (!follow || !running) return;
  }
}
