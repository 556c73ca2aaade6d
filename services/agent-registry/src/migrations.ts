import { beginRetention, outboxIndex, type Migration } from '@steward/service';
import type { IndexDescription } from 'mongodb';
import { countUsage } from './limits/totals';

function indexes(description: string, byCollection: Record<string, IndexDescription[]>): Migration {
  const collections = Object.entries(byCollection);
  return {
    description,
    up: (db) => Promise.all(collections.map(([name, all]) => db.collection(name).createIndexes(all))),
  };
}

const running = { running: true };
const having = (field: string) => ({ [field]: { $exists: true } });
const unique = (key: Record<string, 1>, among?: object) => ({
  key,
  unique: true,
  ...(among && { partialFilterExpression: among }),
});
const byName = unique({ projectId: 1, name: 1 });
const byRequest = unique({ request: 1 }, having('request'));
const expiry = { key: { expiresAt: 1 }, expireAfterSeconds: 0 };
const byEnd = { key: { expired: 1, endedAt: 1 } };

export const migrations: Migration[] = [
  indexes('index agents, sessions, limits and tokens', {
    agents: [byName, outboxIndex],
    sessions: [
      unique({ projectId: 1, agent: 1, slot: 1 }, running),
      unique({ cluster: 1, pool: 1, poolSlot: 1 }, { ...running, ...having('poolSlot') }),
      unique({ projectId: 1, directs: 1 }, { ...running, directs: true }),
      byRequest,
      { key: { cluster: 1 }, partialFilterExpression: running },
      { key: { hash: 1 }, partialFilterExpression: running },
      { key: { projectId: 1, rank: 1 } },
      { key: { taskId: 1, rank: 1 } },
      outboxIndex,
    ],
    transcripts: [unique({ sessionId: 1, start: 1 })],
    questions: [{ key: { projectId: 1 }, partialFilterExpression: { status: 'pending' } }],
    usage: [{ key: { projectId: 1, at: 1 } }, { key: { taskId: 1 } }],
    tokens: [unique({ hash: 1 }), unique({ cluster: 1, requestId: 1 }, having('requestId')), outboxIndex],
  }),
  indexes('index presence', {
    presence: [{ key: { projectId: 1, name: 1 } }, { key: { tokenId: 1, name: 1 } }],
  }),
  indexes('index channels, messages and webhooks', {
    channels: [byName],
    messages: [unique({ channelId: 1, sequence: 1 }), byRequest, outboxIndex],
    webhooks: [byRequest],
  }),
  indexes('index role definitions', {
    roleDefinitions: [byName, unique({ projectId: 1, request: 1 }, having('request'))],
  }),
  indexes('index runs, playbooks, events and runners', {
    runs: [
      { key: { projectId: 1, rank: 1 } },
      { key: { projectId: 1, agent: 1, rank: 1 } },
      { key: { cluster: 1, status: 1, projectId: 1, lane: 1, rank: 1 } },
      { key: { projectId: 1, rank: 1 }, partialFilterExpression: having('taskId'), name: 'changes' },
      unique({ projectId: 1, agent: 1, slot: 1 }, { status: 'running' }),
      unique({ projectId: 1, lane: 1 }, { status: 'running', focus: { $in: ['recovery', 'docs'] } }),
      { key: { projectId: 1, lane: 1, rank: 1 }, partialFilterExpression: having('checkedCommit') },
      unique({ key: 1 }, having('key')),
      unique({ openSchedule: 1 }, having('openSchedule')),
      { key: { echoOf: 1 }, partialFilterExpression: having('echoOf') },
      expiry,
      outboxIndex,
    ],
    playbooks: [{ key: { playbookId: 1, version: -1 } }, { key: { projectId: 1 } }, byRequest],
    events: [byRequest, expiry, outboxIndex],
    runners: [expiry],
    agents: [{ key: { cluster: 1, role: 1 } }],
  }),
  indexes('have cleanup stewards run one at a time', {
    runs: [{ ...unique({ projectId: 1 }, { status: 'running', focus: 'cleanup' }), name: 'cleanup' }],
  }),
  indexes('index sessions and runs for retention', { sessions: [byEnd], runs: [byEnd] }),
  indexes('index revoked tokens', { tokens: [{ key: { revokedAt: 1 }, sparse: true }] }),
  indexes('index agents apart from outside ones', {
    agents: [{ key: { projectId: 1, outside: 1, name: 1 } }],
  }),
  indexes("make each of the runners' slots unique", {
    sessions: [unique({ cluster: 1, runnerSlot: 1 }, { ...running, ...having('runnerSlot') })],
  }),
  indexes('index usage that is not yet counted', { usage: [{ key: { counted: 1 } }] }),
  { description: 'add up usage for budgets', up: countUsage },
  indexes('index reports and permission requests for retention', {
    messages: [{ key: { expired: 1, createdAt: 1 }, partialFilterExpression: { kind: 'report' } }],
    questions: [{ key: { expiresAt: 1 } }],
  }),
  beginRetention,
];
