import type { Filter } from 'mongodb';
import type { Scope } from '../scope';
import type { SessionRecord } from '../sessions/session';
import type { Store } from '../store';
import type { Stint } from './cost';

/** The time that a digest covers, in periods. */
export interface Span {
  since: Date;
  until: Date;
  periodMs: number;
}

export function periodOf({ since, until, periodMs }: Span, time: Date): number {
  return time < since || time >= until ? -1 : Math.floor((time.getTime() - since.getTime()) / periodMs);
}

const projection = { agent: 1, kind: 1, taskId: 1, outcome: 1, note: 1, reservedAt: 1, endedAt: 1 };
/** A slot that found no task, and a run that has only commands, started no agent. */
const ofAgents = { generation: { $gt: 0 }, 'program.provider': { $ne: 'none' } };

export async function sessionsDuring(
  store: Store,
  scope: Scope,
  { since, until }: Span,
): Promise<SessionRecord[]> {
  const find = (filter: Filter<SessionRecord>) =>
    store.sessions
      .find({ ...scope, ...ofAgents, ...filter, reservedAt: { $lt: until } }, { projection })
      .toArray();
  // In this order, so that a session which ends meanwhile is seen in one of the two.
  const running = await find({ running: true });
  const ended = await find({ expired: { $in: [null, true] } as object, endedAt: { $gte: since } });
  return [...new Map([...running, ...ended].map((it) => [it._id, it])).values()];
}

interface Group {
  _id: { sessionId: string; agent: string; taskId?: string; period: number };
  usd: number;
  tokens: number;
}

/** All that was spent in the span, and all that was ever spent on these tasks. */
export async function readStints(
  store: Store,
  scope: Scope,
  span: Span,
  during: SessionRecord[],
  taskIds: string[],
): Promise<Stint[]> {
  const { since, until, periodMs } = span;
  const taskId = { $in: taskIds };
  const isInSpan = { $and: [{ $gte: ['$at', since] }, { $lt: ['$at', until] }] };
  const period = {
    $cond: [isInSpan, { $floor: { $divide: [{ $subtract: ['$at', since] }, periodMs] } }, -1],
  };
  const [earlier, groups] = await Promise.all([
    store.sessions.find({ ...scope, ...ofAgents, taskId }, { projection }).toArray(),
    store.usage
      .aggregate<Group>([
        {
          $match: {
            $or: [
              { ...scope, at: { $gte: since } },
              { ...scope, taskId },
            ],
          },
        },
        {
          $group: {
            _id: { sessionId: '$sessionId', agent: '$agent', taskId: '$taskId', period },
            usd: { $sum: '$costUsd' },
            tokens: { $sum: { $add: ['$inputTokens', '$outputTokens'] } },
          },
        },
      ])
      .toArray(),
  ]);

  const sessions = new Map([...earlier, ...during].map((it) => [it._id, it]));
  const priced = new Set(groups.flatMap(({ _id, usd }) => (usd > 0 ? _id.sessionId : [])));
  const stints = new Map<string, Stint>();
  function add({ _id: { sessionId, period: number, ...who }, ...used }: Group): void {
    const key = `${sessionId}/${who.taskId ?? ''}`;
    const isReview = sessions.get(sessionId)?.kind === 'review';
    const stint = stints.get(key) ?? { ...who, isReview, isPriced: priced.has(sessionId), shares: [] };
    stints.set(key, stint);
    stint.shares.push({ period: number, ...used });
  }
  groups.forEach(add);

  const reported = new Set(groups.map(({ _id }) => _id.sessionId));
  for (const {
    _id: sessionId,
    agent,
    taskId: id,
    kind,
    outcome,
    reservedAt,
    endedAt = until,
  } of sessions.values()) {
    // One that a person started may only have waited for a message.
    if (reported.has(sessionId) || kind === 'interactive') continue;
    // One that was put off before its program had used anything did cost nothing.
    if (outcome === 'postponed') priced.add(sessionId);
    const time = reservedAt < since && endedAt >= since ? since : reservedAt;
    add({ _id: { sessionId, agent, taskId: id, period: periodOf(span, time) }, usd: 0, tokens: 0 });
  }
  return [...stints.values()];
}
