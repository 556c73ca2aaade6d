// The answers for a change that is in the merge queue.
import { policyWaits } from '../queue/waits';
import type { Queued } from '../tasks/task';
import { answer, type Answer, type Ask, type Facts } from './facts';
import { dispatchPaused, held, hindered, noRunner, outage } from './staff';

/** The queue's own notes are clauses about "it". */
const predicateOf = (clause: string) => clause.replace(/^it /, '');

export function inQueue(task: Queued, facts: Facts, ask: Ask): Answer {
  const { _id, merge, commit = '' } = task;
  const flag = facts.projectFlag;
  switch (merge.status) {
    case 'awaiting_approval':
      return answer(
        'awaiting_approval',
        `waits for a person's approval${merge.detail ? `: ${merge.detail}` : ''}`,
        `steward queue approve ${_id} --commit ${commit.slice(0, 12)}`,
      );
    case 'awaiting_push':
      if (merge.pushRequested) return landing(task, facts);
      return answer(
        'awaiting_push',
        'has passed its gate, and waits for a push',
        `steward queue push${flag}`,
      );
    case 'merging':
      return landing(task, facts);
    default:
      return beforeGate(task, facts, ask) ?? stopped(task, facts) ?? inLine(task, facts);
  }
}

function beforeGate(task: Queued, facts: Facts, ask: Ask): Answer | undefined {
  const { _id, merge, claim, notBefore } = task;
  const { staffing } = facts;
  if (claim) return held(task, claim, facts);
  const wait = facts.queues.get(merge.target)?.waits.get(_id);
  if (merge.regenerating)
    return (
      noRunner(facts) ??
      answer(
        'regenerating',
        'waits while its conflicting lockfiles are regenerated',
        `steward task history ${_id}`,
      )
    );
  if (wait?.on === 'rebase')
    return answer('stacked', predicateOf(wait.detail), `steward task checkout ${_id}`);
  if (wait?.base) return answer('stacked', predicateOf(wait.detail), ask(wait.base).next);
  if (wait?.on === 'issue')
    return answer('issue_unread', predicateOf(wait.detail), `steward issue sync${facts.projectFlag}`);
  if (wait?.on === 'forge') {
    const { pullKind, pullRequestUrl: url, admission } = merge;
    const predicate =
      pullKind && url
        ? `is in ${url}, which ${wait.detail.replace(/^its pull request /, '')}`
        : predicateOf(wait.detail);
    return answer(
      'pull_request',
      predicate,
      `steward ${(admission ?? url) ? 'queue status' : 'project check'}${facts.projectFlag}`,
    );
  }
  if (wait?.on !== 'review') return undefined;
  const history = `steward task history ${_id}`;
  return (
    dispatchPaused(facts, 'review') ??
    (staffing?.reviewers && hindered('review', staffing.reviewers, facts)) ??
    noRunner(facts) ??
    outage(facts) ??
    (notBefore
      ? answer('backing_off', `is reviewed again at ${notBefore.toISOString()}`, history)
      : answer('in_review', predicateOf(wait.detail), `steward queue status${facts.projectFlag}`))
  );
}

const holdOf = ({ merge }: Queued, facts: Facts, kind: string) =>
  facts.queues.get(merge.target)?.holds.find((hold) => hold.kind === kind);

function paused(task: Queued, facts: Facts): Answer | undefined {
  if (!facts.queuePaused) return undefined;
  const cause = holdOf(task, facts, 'untested_landing')?.detail;
  const predicate = `waits in the merge queue, which is paused${cause ? `: ${cause}` : ''}`;
  return answer('paused', predicate, `steward queue resume${facts.projectFlag}`);
}

function faulty(task: Queued, facts: Facts): Answer | undefined {
  const fault = holdOf(task, facts, 'fault')?.detail;
  if (!fault) return noRunner(facts);
  const next = `steward project check${facts.projectFlag}`;
  return noRunner(facts) ?? answer('queue_fault', `waits in the merge queue, which fails: ${fault}`, next);
}

/** What stops the whole of its queue. */
function stopped(task: Queued, facts: Facts): Answer | undefined {
  const gates = facts.staffing?.gates;
  return paused(task, facts) ?? (gates && hindered('gate', gates, facts)) ?? faulty(task, facts);
}

function landing(task: Queued, facts: Facts): Answer {
  const { target, status } = task.merge;
  const { proposal, landing: begun } = facts.queues.get(target)?.record ?? {};
  const next = `steward queue status${facts.projectFlag}`;
  const isOffered = begun?.viaPullRequest && !begun.committed;
  // A pause does not stop a push or a merge that has begun.
  const obstacle = status === 'merging' && !isOffered ? faulty(task, facts) : stopped(task, facts);
  const stop = obstacle ?? outage(facts);
  if (stop) return stop;
  if (begun?.wait)
    return answer(
      'pull_request',
      `is in ${task.merge.pullRequestUrl ?? ''}, which waits for ${begun.wait.what}`,
      next,
    );
  if (!isOffered || !proposal?.url) return answer('landing', `is landing on ${target}`, next);
  return answer(
    'pull_request',
    `is in ${proposal.url}, which waits for ${proposal.wait?.what ?? 'the forge'}`,
    next,
  );
}

function inLine(task: Queued, facts: Facts): Answer {
  const { _id, merge } = task;
  const { record } = facts.queues.get(merge.target) ?? {};
  const [status, resume] = [
    `steward queue status${facts.projectFlag}`,
    `steward queue resume${facts.projectFlag}`,
  ];
  const gate = facts.runningGates.find(({ taskIds }) => taskIds.includes(_id));
  if (gate)
    return answer('testing', `is being tested by the gate ${gate._id}`, `steward queue log ${gate._id}`);
  if (merge.status === 'failed' && !merge.redTip)
    return answer(
      'push_rejected',
      `will be offered again, since ${merge.detail ?? 'its push failed'}`,
      resume,
    );

  const red = holdOf(task, facts, 'red_target');
  if (red && (red.gateId ?? merge.redTip)) {
    const predicate = `waits for a repair of ${merge.target}, which fails its own ${red.gateId ? 'tests' : 'checks'}`;
    return answer('red_target', predicate, red.gateId ? `steward queue log ${red.gateId}` : status);
  }
  const edits = holdOf(task, facts, 'local_edits');
  if (edits) return answer('local_edits', `waits for the project's checkout: ${edits.detail}`, resume);
  if (record?.landing?.viaPullRequest && record.proposal?.url)
    return answer('pull_request', `waits behind the pull request ${record.proposal.url}`, status);

  if (record?.landing?.wait)
    return answer(
      'pull_request',
      `waits behind a pull request that waits for ${record.landing.wait.what}`,
      status,
    );

  const down = outage(facts);
  if (down) return down;
  const code = record?.waiting[_id] ?? '';
  const note = policyWaits[code];
  if (note) return answer(code === 'stacked' ? 'stacked' : 'queued', predicateOf(note), status);
  return merge.status === 'testing'
    ? answer('testing', 'is being tested, with the changes around it', status)
    : answer('queued', 'waits for its turn in the merge queue', status);
}
