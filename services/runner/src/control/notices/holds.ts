import { present } from '@steward/api';
import type { Hold, Queue } from '@steward/api/task/v1/queue';
import { coalesce } from '@steward/service';
import { awaitsApproval, awaitsPerson, held } from '../../activities/wording';
import { escalateState, type Notifier } from '../../host';
import { recordGate } from './tasks';

/** A fault is often a service that is restarting. */
const FAULT_GRACE_MS = 30_000;
const CHECKS_GRACE_MS = 2 * 3600_000;
/** GitHub goes on calling a pull request blocked for a moment after its checks have passed. */
const REVIEW_GRACE_MS = 3000;

/** Something that needs a person once it has lasted for `graceMs`. */
interface Matter {
  /** It is the same matter for as long as this stays the same. It is also its notice's key, unless it has one. */
  name: string;
  key?: string;
  content: string;
  taskId?: string;
  graceMs?: number;
  /** The gate that shows a target to be red. */
  gateId?: string;
}

/** Returns what escalates whatever needs a person in one project's queue, and has not been told. */
export function queueInspector(notifier: Notifier, projectId: string): () => Promise<void> {
  // This only spares calls. The keys of the notices keep other runners, and a restart, from telling again.
  let seen = new Map<string, { since: number; told?: true }>();

  async function tell({ name, key = name, content, taskId, gateId: id }: Matter): Promise<void> {
    if (!id) return escalateState(notifier, { projectId, key, content, taskId });
    // The target is tested again now and then, and stays the same tree.
    const {
      target,
      tree,
      failure = 'the gate failed',
    } = present((await notifier.peers.queue.getGate({ id })).gate);
    const about = { projectId, key: `red/${projectId}/${target}/${tree}` };
    await escalateState(notifier, { ...about, content });
    await recordGate(notifier, id, { ...about, message: `${target} fails its own tests: ${failure}` });
  }

  return coalesce(async () => {
    const matters = mattersOf(present((await notifier.peers.queue.getQueue({ project: projectId })).queue));
    seen = new Map(matters.map(({ name }) => [name, seen.get(name) ?? { since: Date.now() }]));
    for (const matter of matters) {
      const state = present(seen.get(matter.name));
      if (state.told || Date.now() - state.since < (matter.graceMs ?? 0)) continue;
      await tell(matter);
      state.told = true;
    }
  });
}

function mattersOf(queue: Queue): Matter[] {
  return [
    // A rejection has an event of its own, and a red target with an empty gate id was told of long ago.
    ...queue.holds.flatMap((hold) =>
      hold.kind === 'rejected' || hold.gateId === '' ? [] : ofHold(queue, hold),
    ),
    ...queue.entries
      .filter(({ mergeStatus }) => mergeStatus === 'awaiting_approval')
      .map((it) => ({
        name: `approval/${it.taskId}/${it.commit}`,
        taskId: it.taskId,
        content: awaitsApproval(it),
      })),
    // A person's pull request has its author, and a comment that says what it waits for.
    ...queue.pullRequests
      .filter(({ kind }) => kind !== 'person')
      .map((pull) => ({
        // A check that never reports is started again and again, on new commits, so that wait spans them.
        name: pull.needsPerson ? `pull/${pull.url}/${pull.commit}` : `pull/${pull.url}`,
        taskId: pull.taskIds[0],
        content: awaitsPerson(pull),
        graceMs: pull.needsPerson ? REVIEW_GRACE_MS : CHECKS_GRACE_MS,
      })),
  ];
}

function ofHold({ projectId, entries }: Queue, hold: Hold): Matter {
  const { target, kind, detail, gateId } = hold;
  // A hold has no id, but the change at the head of the line stays there while it lasts.
  const head = entries.find((entry) => entry.target === target);
  const cause = kind === 'untested_landing' ? [detail] : [head?.taskId, head?.commit];
  return {
    name: `${target}/${kind}/${['red_target', 'untested_landing'].includes(kind) ? detail : ''}`,
    key: ['hold', projectId, target, kind, ...cause].join('/'),
    content: held(hold),
    graceMs: kind === 'fault' ? FAULT_GRACE_MS : 0,
    gateId,
  };
}
