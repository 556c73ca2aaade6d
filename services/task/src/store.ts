import type { EventEmitter } from 'node:events';
import { watchWrites, type ProjectMetrics, type Relay, type Runtime } from '@steward/service';
import type { Collection, Db } from 'mongodb';
import type { IntakeRecord, IssueRecord } from './issues/record';
import type { GateLogPiece, GateRecord, ImportRecord, PlanRecord, QueueRecord, TestHistory } from './records';
import type { TaskRecord } from './tasks/task';

/** What this service keeps about a project as a whole. */
export interface ProjectRecord {
  _id: string;
  queuePaused?: boolean;
  /** Advanced by each transaction whose checks span records, so that two such cannot both commit. */
  version: number;
}

export interface Store {
  db: Db;
  tasks: Collection<TaskRecord>;
  plans: Collection<PlanRecord>;
  imports: Collection<ImportRecord>;
  issues: Collection<IssueRecord>;
  intakes: Collection<IntakeRecord>;
  projects: Collection<ProjectRecord>;
  /** One version for each project, advanced when a session claims a task that has files. */
  dispatches: Collection<{ _id: string; version: number }>;
  /** Likewise, one for each project and each pair of digits with which a commit's id can begin. */
  commitLocks: Collection<{ _id: string; projectId: string; version: number }>;
  queues: Collection<QueueRecord>;
  gates: Collection<GateRecord>;
  gateLogs: Collection<GateLogPiece>;
  testHistories: Collection<TestHistory>;
  clock: Collection<{ _id: 'leases'; sweptAt: Date }>;
  metrics: ProjectMetrics;
  /** Emits `write` after any replica has changed a task, a gate or its log. */
  activity: EventEmitter;
  /** Call after a write: sends its events and wakes those who watch. */
  announce(): void;
  /** Call after a claim has begun or ended, and before replying: locks and presence are read from caches. */
  claimsChanged(scope: { cluster: string; projectId: string }): Promise<void>;
}

export const relayedCollections = ['tasks', 'queues', 'gates'];

export function openStore(db: Db, relay: Relay, bus: Runtime['bus'], metrics: ProjectMetrics): Store {
  const activity = watchWrites(db, ['tasks', 'gates', 'gateLogs']);
  return {
    db,
    tasks: db.collection('tasks'),
    plans: db.collection('plans'),
    imports: db.collection('imports'),
    issues: db.collection('issues'),
    intakes: db.collection('intakes'),
    projects: db.collection('projects'),
    dispatches: db.collection('dispatches'),
    commitLocks: db.collection('commitLocks'),
    queues: db.collection('queues'),
    gates: db.collection('gates'),
    gateLogs: db.collection('gateLogs'),
    testHistories: db.collection('testHistories'),
    clock: db.collection('clock'),
    metrics,
    activity,
    announce() {
      relay.wake();
      activity.emit('write');
    },
    claimsChanged(scope) {
      activity.emit('write');
      return bus.hint('claims', scope);
    },
  };
}
