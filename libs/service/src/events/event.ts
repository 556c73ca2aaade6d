import { randomUUID } from 'node:crypto';
import type { PublicEvent } from '@steward/api';
import type { Event } from '@steward/api/events/v1/event';
import { currentTraceparent } from '../telemetry/tracing';

export type { Event };

export type EventType =
  | PublicEvent
  | `custom.${string}`
  | 'agent_changed'
  | 'change_blamed'
  | 'claim_ended'
  | 'conflict_foreseen'
  | 'files_freed'
  | 'gate_cancelled'
  | 'limits_changed'
  | 'memory_changed'
  | 'message_sent'
  | 'project_changed'
  | 'project_removed'
  | 'push_rejected'
  | 'queue_changed'
  | 'queue_held'
  | 'queue_report'
  | 'regeneration_wanted'
  | 'review_wanted'
  | 'run_changed'
  | 'run_ended'
  | 'run_queued'
  | 'session_ended'
  | 'session_requested'
  | 'stop_requested'
  | 'task_deferred'
  | 'task_told'
  | 'token_revoked';

/** An event to store in a record's `outbox`, in the same write as the change that it tells of. */
export function newEvent(
  type: EventType,
  { cluster, projectId = '', runId }: { cluster: string; projectId?: string; runId?: string },
  data: Record<string, string> = {},
): Event {
  return {
    id: randomUUID(),
    type,
    cluster,
    projectId,
    time: new Date(),
    data,
    runId,
    traceparent: currentTraceparent(),
  };
}
