import { present } from '@steward/api';
import type { Hold, Queue, QueueEntry } from '@steward/api/task/v1/queue';
import { recordGate } from './gates';
import { escalateState, type Notifier } from '../../host';
import { awaitsApproval, awaitsPerson, held } from '../../activities/wording';

/** A fault is often a service that is restarting. */
const FAULT_GRACE_MS = 30_000;
/** GitHub goes on calling a pull request blocked for a moment after its checks have passed. */
const CHECKS_GRACE_MS = 2 * 3600_000;
const REVIEW_GRACE_MS = 3000;

/** Returns what escalates whatever needs a person in one project's queue, and has not been told. */
export function queueInspector(notifier: Notifier, projectId: string): () => Promise<void> {
  // These only spare calls. The keys of the notices keep other runners, and a restart, from telling again.
  let seen = new Map<string, { since: number; told?: true }>();

  function tellOfApproval(entry: QueueEntry): Promise<void> {
    const { taskId, commit } = entry;
    return escalateState(notifier, {
      projectId,
      taskId,
      key: `approval/${taskId}/${commit}`,
      content: awaitsApproval(entry),
    });
  }

  async function tellOfRedTarget(hold: Hold): Promise<void> {
    const id = hold.gateId;
    if (!id) return;
    // The target is tested again now and then, and stays the same tree.
    const { tree, failure = 'the gate failed' } = present((await notifier.peers.queue.getGate({ id })).gate);
    const key = `red/${projectId}/${hold.target}/${tree}`;
    await escalateState(notifier, { projectId, key, content: held(hold) });
    await recordGate(notifier, id, {
      projectId,
      key,
      message: `${hold.target} fails its own tests: ${failure}`,
    });
  }

  function tellOfHold(hold: Hold, { entries }: Queue): Promise<void> {
    if (hold.kind === 'red_target' && hold.gateId !== undefined) return tellOfRedTarget(hold);
    // A hold has no id, but the change at the head of the line stays there while it lasts.
    const head = entries.find(({ target }) => target === hold.target);
    const cause = hold.kind === 'untested_landing' ? [hold.detail] : [head?.taskId, head?.commit];
    const key = ['hold', projectId, hold.target, hold.kind, ...cause].join('/');
    return escalateState(notifier, { projectId, key, content: held(hold) });
  }

  return async () => {
    const queue = present((await notifier.peers.queue.getQueue({ project: projectId })).queue);
    const matters = [
      // A rejection has an event of its own.
      ...queue.holds
        .filter(({ kind }) => kind !== 'rejected')
        .map((hold) => ({
          name: `${hold.target}/${hold.kind}/${['red_target', 'untested_landing'].includes(hold.kind) ? hold.detail : ''}`,
          graceMs: hold.kind === 'fault' ? FAULT_GRACE_MS : 0,
          tell: () => tellOfHold(hold, queue),
        })),
      ...queue.entries
        .filter(({ mergeStatus }) => mergeStatus === 'awaiting_approval')
        .map((entry) => ({
          name: `${entry.taskId}/${entry.commit}`,
          graceMs: 0,
          tell: () => tellOfApproval(entry),
        })),
      ...queue.pullRequests.map((pull) => {
        // A check that never reports is started again and again, on new commits, so that wait spans them.
        const name = pull.needsPerson ? `${pull.url}/${pull.commit}` : pull.url;
        return {
          name,
          graceMs: pull.needsPerson ? REVIEW_GRACE_MS : CHECKS_GRACE_MS,
          tell: () =>
            escalateState(notifier, {
              projectId,
              key: `pull/${name}`,
              taskId: pull.taskIds[0],
              content: awaitsPerson(pull),
            }),
        };
      }),
    ];
    seen = new Map(matters.map(({ name }) => [name, seen.get(name) ?? { since: Date.now() }]));
    for (const { name, graceMs, tell } of matters) {
      const matter = present(seen.get(name));
      if (matter.told || Date.now() - matter.since < graceMs) continue;
      await tell();
      matter.told = true;
    }
  };
}
