import { present } from '@steward/api';
import type { Why } from '@steward/api/task/v1/why';
import { shellQuote } from '@steward/process';
import { isQueued } from '../queue/enqueue';
import { stateOf } from '../tasks/life';
import type { TaskRecord } from '../tasks/task';
import { answer, type Answer, type Ask, type Facts } from './facts';
import { inQueue } from './queue';
import { dispatchPaused, held, hindered, noRunner, outage, registryDown } from './staff';

/** How many tasks an answer follows, from one to the next that it waits for. */
export const MOST_STEPS = 4;

const setbacks: Partial<Record<string, string>> = {
  conflict: 'had a conflict',
  test_failed: 'failed its tests',
  rejected: 'was sent back',
};

/** The one thing that a task waits for. Of several, it is the one that has to go first. */
export function explain(task: TaskRecord, facts: Facts): Why {
  const { reason, predicate, next } = answerFor(task, facts, MOST_STEPS);
  return {
    taskId: task._id,
    reason,
    message: `It ${predicate.trim().replace(/(?<![.!?]|\."?)$/, '.')}`,
    next,
  };
}

function answerFor(task: TaskRecord, facts: Facts, steps: number): Answer {
  const ask: Ask = (id) => {
    const other = facts.tasks.get(id);
    return other && steps > 0
      ? answerFor(other, facts, steps - 1)
      : answer('blocked', 'has not finished', `steward task why ${id}`);
  };
  if (isQueued(task)) return inQueue(task, facts, ask);
  const { _id, merge, claim, fixId, fixes } = task;
  const history = `steward task history ${_id}`;
  switch (stateOf(task)) {
    case 'merged':
      return answer(
        'closed',
        `landed on ${present(merge).target} as ${task.mergeCommit?.slice(0, 12) ?? ''}`,
        history,
      );
    case 'done':
      return answer(
        'closed',
        'is closed as done, and landed nothing',
        fixes ? `steward task why ${fixes}` : history,
      );
    case 'cancelled':
      return answer(
        'closed',
        task.withdrawal ? `is cancelled, as ${task.withdrawal}` : 'is cancelled',
        toReopen(task, facts, ask),
      );
    case 'deferred':
      return deferred(task, facts, ask);
    case 'in_progress':
      return held(task, present(claim), facts);
    case 'open':
      return notReady(task, facts, ask) ?? undispatched(task, facts, ask);
    default: {
      const setback = merge?.secretHits
        ? 'was sent back for a secret'
        : (setbacks[merge?.status ?? ''] ?? 'did not land');
      if (!fixId && task.pull?.url)
        return answer(
          'pull_request',
          `${setback}, and waits for a new commit in ${task.pull.url}`,
          `steward task show ${_id}`,
        );
      if (!fixId)
        return answer('fixing', `${setback}, and waits for a new commit`, `steward task checkout ${_id}`);
      const { reason, predicate, next } = ask(fixId);
      // A fix that is finished and waits for a person must not pass for one that is under way.
      const isHeld = reason === 'awaiting_approval' || reason === 'awaiting_push';
      const sentence = `${setback}, and waits for its fix ${fixId}, which ${predicate}`;
      return answer(isHeld ? reason : 'fixing', sentence, next);
    }
  }
}

function deferred(task: TaskRecord, facts: Facts, ask: Ask): Answer {
  const fix = facts.tasks.get(task.fixId ?? '');
  const hosts = task.awaitedHosts ?? (fix?.status === 'deferred' ? fix.awaitedHosts : undefined);
  if (!hosts)
    return answer('deferred', `is deferred: ${task.deferredReason ?? ''}`, toReopen(task, facts, ask));
  // A candidate's own tests chose these names.
  const flags = hosts.map((host) => ` --allow-host ${/^\w[\w.:-]*$/.test(host) ? host : shellQuote(host)}`);
  const predicate = `is deferred, since its gate failed after the sandbox refused ${hosts.join(', ')}`;
  return answer('host_refused', predicate, `steward project set${flags.join('')}${facts.projectFlag}`);
}

/** As `reopenTask` would have it: a fix only while it speaks for its root, and withheld work from the bottom up. */
function toReopen({ _id, fixes }: TaskRecord, facts: Facts, ask: Ask): string {
  const root = facts.tasks.get(fixes ?? '');
  if (fixes && (root?.status !== 'deferred' || root.fixId !== _id)) return `steward task why ${fixes}`;
  const holder = facts.withheldBy.get(_id);
  return holder ? ask(holder).next : `steward task reopen ${_id}`;
}

/** The conditions of `isReady`. */
function notReady(task: TaskRecord, facts: Facts, ask: Ask): Answer | undefined {
  const { _id, blockedBy, notBefore } = task;
  if (task.staged) return answer('importing', 'is being imported', `steward task list${facts.projectFlag}`);
  if (task.inDraftPlan) {
    const plan = present(task.planId);
    return answer(
      'draft_plan',
      `belongs to the plan ${plan}, which is a draft`,
      `steward plan activate ${plan}`,
    );
  }
  // One that is set aside will not finish by itself.
  const isSetAside = (id: string) => ['deferred', 'closed'].includes(facts.tasks.get(id)?.status ?? '');
  const blocker = blockedBy.find(isSetAside) ?? blockedBy[0];
  if (blocker) {
    const { predicate, next } = ask(blocker);
    const others = blockedBy.length > 1 ? `${blockedBy.length} tasks, among them ` : '';
    return answer('blocked', `comes after ${others}${blocker}, which ${predicate}`, next);
  }
  if (!notBefore) return undefined;
  const [time, history] = [notBefore.toISOString(), `steward task history ${_id}`];
  if (task.stoppingSession)
    return answer('backing_off', 'waits for its last session to save its work', history);
  return task.backOffUntil?.getTime() === notBefore.getTime()
    ? answer('backing_off', `failed an attempt, and is tried again at ${time}`, `steward task show ${_id}`)
    : answer('scheduled', `does not start before ${time}`, `steward task show ${_id}`);
}

function undispatched({ _id }: TaskRecord, facts: Facts, ask: Ask): Answer {
  const { staffing, startable, projectFlag } = facts;
  const paused = dispatchPaused(facts, 'worker');
  if (paused) return paused;
  const taken = facts.filesHeld.get(_id);
  if (taken)
    return answer(
      'files_in_use',
      `waits for ${taken.by}, which is changing ${taken.file}`,
      ask(taken.by).next,
    );
  if (!staffing) return registryDown;
  const { workers } = staffing;
  const obstacle = workers && hindered('worker', workers, facts);
  // No worker would come free without a runner, but a runner alone would not make up for a missing one.
  const first = workers?.kind === 'busy' ? (noRunner(facts) ?? obstacle) : (obstacle ?? noRunner(facts));
  const stop = first ?? outage(facts);
  if (stop) return stop;
  const ready = `steward task ready${projectFlag}`;
  if (startable.has(_id)) return answer('starting', 'is ready, and a worker is free for it', ready);
  return startable.size < staffing.freeSlots
    ? answer('files_in_use', 'shares files with a task that starts before it', ready)
    : answer('workers_busy', 'waits for a worker, and the free ones go to the tasks ahead of it', ready);
}
