import { coalesce, startRelay, watchWrites, type Runtime } from '@steward/service';
import type { Db } from 'mongodb';
import type { AgentRecord } from './agents/agent';
import { countUsage } from './limits/totals';
import type { PlaybookRecord } from './playbooks/record';
import type * as records from './records';
import type { RunRecord } from './runs/run';
import type { SessionRecord } from './sessions/session';

export type Store = ReturnType<typeof openStore>;

const relayed = ['agents', 'sessions', 'pools', 'pauses', 'budgets', 'tokens', 'messages', 'runs', 'events'];

export function openStore(db: Db, runtime: Runtime) {
  return {
    agents: db.collection<AgentRecord>('agents'),
    roleDefinitions: db.collection<records.RoleDefinitionRecord>('roleDefinitions'),
    presence: db.collection<records.PresenceRecord>('presence'),
    sessions: db.collection<SessionRecord>('sessions'),
    transcripts: db.collection<records.TranscriptPiece>('transcripts'),
    questions: db.collection<records.QuestionRecord>('questions'),
    pools: db.collection<records.PoolRecord>('pools'),
    pauses: db.collection<records.PauseRecord>('pauses'),
    usage: db.collection<records.UsageRecord>('usage'),
    totals: db.collection<records.TotalRecord>('totals'),
    budgets: db.collection<records.BudgetRecord>('budgets'),
    tokens: db.collection<records.TokenRecord>('tokens'),
    channels: db.collection<records.ChannelRecord>('channels'),
    messages: db.collection<records.MessageRecord>('messages'),
    // A reader must not be given a number that a failover could take back.
    settledMessages: db.collection<records.MessageRecord>('messages', { readConcern: { level: 'majority' } }),
    webhooks: db.collection<records.WebhookRecord>('webhooks'),
    runs: db.collection<RunRecord>('runs'),
    playbooks: db.collection<PlaybookRecord>('playbooks'),
    events: db.collection<records.EventRecord>('events'),
    runners: db.collection<records.RunnerRecord>('runners'),
    /** Reports that come together share a transaction, where they would otherwise conflict. */
    countUsage: coalesce(() => countUsage(db)),
    relay: startRelay(db, relayed, runtime.bus, runtime),
    /** Emits `write` after any replica has changed a session, a question or a run. */
    activity: watchWrites(db, ['sessions', 'questions', 'runs']),
  };
}
