import { present } from '@steward/api';
import { allOf, hasRole, inTransaction, isDuplicate, newEvent, type EventType } from '@steward/service';
import type { AnyBulkWriteOperation, ClientSession, Filter } from 'mongodb';
import type { Actor } from '../context';
import { queueId, readQueue } from '../queue/queue';
import type { QueueName, QueueRecord } from '../records';
import { searchKeysOf } from '../similar/keys';
import type { ProjectRecord, Store } from '../store';
import { enter, moves, obstacleTo, stateOf, type Move, type Mover, type State } from './life';
import { isReady, isSatisfied, noSuchTask, rankOf, workUnderWay, type TaskRecord } from './task';

const KEPT_HISTORY = 500;
const KEPT_NOTES = 50;
const KEPT_COMMITS = 500;
const KEPT_REQUESTS = 500;
const DETAIL_LENGTH = 1000;

/** One transaction over tasks. Rules edit the records that it hands out, and it writes those that changed. */
export class Change {
  private readonly loaded = new Map<string, { task: TaskRecord; state: State; before?: string }>();
  /** The projects in which a claim began or ended. */
  readonly claimsChangedIn = new Set<string>();
  /** Called once it has committed. */
  readonly afterwards: (() => void)[] = [];
  private readonly queues = new Map<string, Promise<QueueRecord>>();

  constructor(
    readonly store: Store,
    readonly session: ClientSession,
    readonly actor: Actor,
  ) {}

  /** The filter sees tasks as they were when the transaction began; the records show its edits. */
  async find(filter: Filter<TaskRecord>): Promise<TaskRecord[]> {
    const found = await this.store.tasks
      .find(allOf(filter, { cluster: this.actor.cluster }), { session: this.session })
      .toArray();
    return found.map((task) => {
      const entry = this.loaded.get(task._id) ?? { task, state: stateOf(task), before: JSON.stringify(task) };
      this.loaded.set(task._id, entry);
      return entry.task;
    });
  }

  async getAll(ids: string[], field?: string): Promise<TaskRecord[]> {
    const missing = ids.filter((id) => !this.loaded.has(id));
    if (missing.length > 0) await this.find({ _id: { $in: missing } });
    return ids.map((id) => this.held(id, field));
  }

  async get(id: string, field?: string): Promise<TaskRecord> {
    await this.getAll([id], field);
    return this.held(id, field);
  }

  add(task: TaskRecord): TaskRecord {
    this.loaded.set(task._id, { task, state: 'open' });
    this.emit(task, 'task_created');
    return task;
  }

  /** The only way to change a task's state. What merely follows from a caller's request is done `by` Steward. */
  move(task: TaskRecord, move: Move, by = moverOf(this.actor)): void {
    const entry = present(this.loaded.get(task._id));
    const obstacle = obstacleTo(move, entry.state, by);
    if (obstacle) throw new Error(`${task._id} was left as it is, since ${obstacle}`);
    entry.state = moves[move].to;
    enter(task, entry.state);
  }

  /** A queue to change. It is written at the end, with its version advanced. */
  queue(name: QueueName): Promise<QueueRecord> {
    const queue =
      this.queues.get(queueId(name)) ?? readQueue(this.store, this.actor.cluster, name, this.session);
    this.queues.set(queueId(name), queue);
    return queue;
  }

  /** Makes this transaction conflict with any other that changes a task which it has only read. */
  relyOn(task: TaskRecord): void {
    task.revision++;
  }

  /** Makes this transaction conflict with any other that locks the project. */
  lockProject(projectId: string): Promise<ProjectRecord | null> {
    return this.store.projects.findOneAndUpdate(
      { _id: projectId },
      { $inc: { version: 1 } },
      { upsert: true, session: this.session },
    );
  }

  /** Makes this transaction conflict with any other that locks one of these commits, and with few besides. */
  async lockCommits(projectId: string, commits: string[]): Promise<void> {
    const writes = [...new Set(commits.map((commit) => `${projectId}/${commit.slice(0, 2)}`))].map((_id) => ({
      updateOne: { filter: { _id }, update: { $set: { projectId }, $inc: { version: 1 } }, upsert: true },
    }));
    if (writes.length > 0) await this.store.commitLocks.bulkWrite(writes, { session: this.session });
  }

  record(task: TaskRecord, action: string, detail = '', by = this.actor.name): void {
    task.history.push({ at: new Date(), by, action, detail: detail.slice(0, DETAIL_LENGTH) });
    task.updatedAt = new Date();
  }

  emit(task: TaskRecord, type: EventType, data: Record<string, string> = {}): void {
    task.outbox.push(taskEvent(task, type, data));
  }

  async write(): Promise<void> {
    const writes: AnyBulkWriteOperation<TaskRecord>[] = [];
    for (const { task, state, before } of this.loaded.values()) {
      if (before === JSON.stringify(task)) continue;
      if (stateOf(task) !== state)
        throw new Error(`no move has taken ${task._id} from "${state}" to "${stateOf(task)}"`);
      derive(task);
      writes.push(
        before
          ? { replaceOne: { filter: { _id: task._id }, replacement: task } }
          : { insertOne: { document: task } },
      );
    }
    if (writes.length > 0) await this.store.tasks.bulkWrite(writes, { session: this.session });
    for (const queue of await Promise.all(this.queues.values())) {
      const next = { ...queue, version: queue.version + 1 };
      await this.store.queues.replaceOne({ _id: queue._id }, next, { upsert: true, session: this.session });
    }
  }

  private held(id: string, field?: string): TaskRecord {
    const entry = this.loaded.get(id);
    if (!entry) throw noSuchTask(id, field);
    return entry.task;
  }
}

function moverOf({ role = 'service' }: Actor): Mover {
  if (role === 'service') return 'steward';
  return hasRole({ role }, 'operator') ? 'operator' : 'agent';
}

/** Whoever causes it, a task's event continues the task's own trace. */
export function taskEvent(task: TaskRecord, type: EventType, data: Record<string, string> = {}) {
  return { ...newEvent(type, task, { taskId: task._id, ...data }), traceparent: task.traceparent };
}

/** Brings what is derived up to date, before a write. */
export function derive(task: TaskRecord): void {
  const ready = isReady(task);
  if (ready && !task.ready) {
    task.outbox.push(taskEvent(task, 'task_ready'));
    task.readyAt = new Date();
  }
  task.ready = ready;
  task.rank = rankOf(task);
  task.searchKeys = task.status === 'closed' ? undefined : searchKeysOf(task);
  if (isSatisfied(task)) delete task.heldKey;
  if (task.status !== 'deferred') delete task.undiagnosedSince;
  if (!ready) delete task.passedOver;
  if (!workUnderWay(task)) delete task.conflictsWith;
  if (task.status === 'closed') delete task.touched;
  task.revision++;
  if (task.commit)
    task.pastCommits = [...new Set([...(task.pastCommits ?? []), task.commit])].slice(-KEPT_COMMITS);
  task.history = task.history.slice(-KEPT_HISTORY);
  task.notes = task.notes.slice(-KEPT_NOTES);
  task.requests = task.requests?.slice(-KEPT_REQUESTS);
}

export async function changeTasks<T>(
  store: Store,
  actor: Actor,
  rule: (change: Change) => Promise<T>,
): Promise<T> {
  for (;;) {
    try {
      const { value, change } = await inTransaction(store.db, async (session) => {
        const change = new Change(store, session, actor);
        const result = await rule(change);
        await change.write();
        return { value: result, change };
      });
      store.announce();
      for (const step of change.afterwards) step();
      for (const projectId of change.claimsChangedIn)
        await store.claimsChanged({ cluster: actor.cluster, projectId });
      return value;
    } catch (error) {
      // Ids are short enough to type, so now and then a new one is taken.
      if (!isDuplicate(error, '_id')) throw error;
    }
  }
}

export function hasHad(task: TaskRecord, { request }: Actor): boolean {
  return request !== undefined && (task.requests?.includes(request) ?? false);
}

export function remember(task: TaskRecord, request: string | undefined): void {
  if (request) (task.requests ??= []).push(request);
}

/** Applies a rule to one task, once for each request. */
export async function changeTask(
  store: Store,
  actor: Actor,
  id: string,
  rule: (task: TaskRecord, change: Change) => Promise<void> | void,
): Promise<TaskRecord> {
  // The same request id may be used on several tasks, and the index over `requests` is unique.
  const once = onTask(actor, id);
  return changeTasks(store, actor, async (change) => {
    const task = await change.get(id);
    if (hasHad(task, once)) return task;
    await rule(task, change);
    remember(task, once.request);
    return task;
  });
}

export function onTask(actor: Actor, id: string): Actor {
  return { ...actor, request: actor.request && `${actor.request}/${id}` };
}
