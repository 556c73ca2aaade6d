import { EventEmitter, once } from 'node:events';
import type { SessionClaim } from '@steward/api/internal/task/v1/work';
import type { TaskMessage } from '@steward/api/task/v1/message';
import type { Task } from '@steward/api/task/v1/task';
import { messagesForNewcomer } from '@steward/prompts';
import { retryWhileUnavailable, type Context } from '../../host';

/**
 * The messages of a session's task that its agent has yet to be given. An event says that there are some, and the
 * renewals of the claim make up for one that is missed, so a session that is told nothing makes no call for this.
 */
export class Inbox {
  /** Emits `message` when there is more to take, and `urgent` if the agent's turn should end for it. */
  readonly events = new EventEmitter<{ message: []; urgent: [] }>();
  private waiting: TaskMessage[] = [];
  private taskId = '';
  private sequence = 0;
  /** Ids of the channel's messages that the agent has been given, and of those that its task has too. */
  private readonly fromChannel = { given: new Set<string>(), queued: new Set<string>() };

  /** An interactive agent claims its tasks itself, which shows it their messages, and is given its channel's. */
  constructor(
    private readonly context: Context,
    private readonly sessionId: string,
    private readonly ended: AbortSignal,
    private readonly isInteractive = false,
  ) {
    const stopListening = context.runtime.bus.listen(['task_told'], ({ data }) => {
      if (data.holder === sessionId && data.taskId) void this.fetch(data.taskId);
    });
    ended.addEventListener('abort', stopListening);
  }

  /** Whether it has nothing that is worth a turn. A warning only goes along with one. */
  get isEmpty(): boolean {
    return this.waiting.every(({ kind }) => kind === 'warning');
  }

  /** Takes in what a task had when it was claimed for the session. */
  start(task: Task): void {
    const needed = new Set(messagesForNewcomer(task));
    this.add(task);
    this.waiting = this.waiting.filter((message) => needed.has(message));
  }

  private add({ id, messages }: Task): void {
    if (id !== this.taskId) [this.taskId, this.sequence, this.waiting] = [id, 0, []];
    const { given, queued } = this.fromChannel;
    const fresh = messages.filter(({ sequence }) => sequence > this.sequence);
    this.sequence = fresh.at(-1)?.sequence ?? this.sequence;
    for (const message of fresh) {
      if (!this.isInteractive) this.waiting.push(message);
      else if (message.state === 'queued' && message.kind === 'channel') queued.add(message.id);
      else if (message.state === 'queued') this.waiting.push(message);
    }
    if (this.waiting.length > 0) this.events.emit('message');
    if (fresh.some(({ id, now, state }) => now && state === 'queued' && !given.has(id)))
      this.events.emit('urgent');
  }

  /** A failure is only logged: the task cannot be completed past a message, whatever is missed here. */
  async fetch(taskId: string): Promise<void> {
    const { peers, runtime } = this.context;
    try {
      const { task } = await retryWhileUnavailable(this.ended, () => peers.tasks.getTask({ id: taskId }));
      if (task) this.add(task);
      await this.noteGiven([]);
    } catch (err) {
      if (!this.ended.aborted) runtime.log.warn({ err, taskId }, "a task's messages could not be read");
    }
  }

  /** Fetches what a renewal shows to be missing. */
  async catchUp(claims: SessionClaim[]): Promise<void> {
    const claim = claims.find(({ state }) => state !== 'ended');
    if (claim?.taskId !== this.taskId && this.isInteractive) this.waiting = [];
    if (claim && claim.lastMessage > (claim.taskId === this.taskId ? this.sequence : 0))
      await this.fetch(claim.taskId);
  }

  /** Empties it, and records the messages as delivered. The caller must give them to the agent. */
  async take(): Promise<TaskMessage[]> {
    const taken: TaskMessage[] = [];
    while (this.waiting.length > 0) {
      const messages = this.waiting.splice(0);
      taken.push(...messages);
      await this.markDelivered(messages.flatMap(({ id, state }) => (state === 'queued' ? id : [])));
    }
    return taken;
  }

  /** Call with the messages of the agent's channel that it is given. They may reach its task before or after. */
  async noteGiven(ids: string[]): Promise<void> {
    const { given, queued } = this.fromChannel;
    for (const id of ids) given.add(id);
    await this.markDelivered([...queued].filter((id) => given.has(id) && queued.delete(id)));
  }

  /** Resolves once there is something to take. */
  async filled(signal: AbortSignal): Promise<void> {
    while (this.isEmpty) await once(this.events, 'message', { signal });
  }

  private async markDelivered(ids: string[]): Promise<void> {
    const { context, ended, taskId, sessionId } = this;
    if (ids.length > 0)
      await retryWhileUnavailable(ended, () => context.peers.work.markDelivered({ taskId, sessionId, ids }));
  }
}
